use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, ItemStatic, Result};

pub fn expand(arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let item: ItemStatic = syn::parse2(item).map_err(|error| {
        Error::new(error.span(), "`#[address_space]` goes on a `static` with a value")
    })?;
    let section = match &*arguments.to_string() {
        space @ ("global" | "shared" | "constant") => format!(".warpkiln.{space}"),
        "local" => {
            let message = "PTX has no statics in local memory; use a `let` variable, which each thread has its own of";
            return Err(Error::new_spanned(arguments, message));
        }
        _ => {
            return Err(Error::new_spanned(arguments, "expected `global`, `shared` or `constant`"));
        }
    };
    // The section is what survives into the bitcode, for the back end to read.
    Ok(quote! {
        #[cfg_attr(target_os = "cuda", unsafe(link_section = #section))]
        #item
    })
}
