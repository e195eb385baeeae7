use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, ItemStatic, Result};

pub fn expand(arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let item: ItemStatic = syn::parse2(item).map_err(|error| {
        Error::new(error.span(), "`#[address_space]` goes on a `static` with a value")
    })?;
    let section = match &*arguments.to_string() {
        space @ ("global" | "shared" | "constant" | "local") => format!(".warpkiln.{space}"),
        _ => {
            return Err(Error::new_spanned(
                arguments,
                "expected `global`, `shared`, `constant` or `local`",
            ));
        }
    };
    // The section is what survives into the bitcode, for the back end to read.
    Ok(quote! {
        #[cfg_attr(target_os = "cuda", unsafe(link_section = #section))]
        #item
    })
}

pub fn constant(arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    if !arguments.is_empty() {
        return Err(Error::new_spanned(arguments, "`#[constant]` takes no arguments"));
    }
    let item: ItemStatic = syn::parse2(item).map_err(|error| {
        Error::new(error.span(), "`#[constant]` goes on a `static` with a value")
    })?;
    let (ty, placed) = (&item.ty, expand(quote!(constant), quote!(#item))?);
    Ok(quote! {
        #[cfg_attr(target_os = "cuda", unsafe(no_mangle))]
        #placed
        const _: () = ::cuda_std::kernel_abi::host_may_set::<#ty>();
    })
}
