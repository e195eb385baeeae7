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
    let (name, ty, is_local) = (&item.ident, &item.ty, section.ends_with("local"));
    let for_cpu = (is_local || section.ends_with("shared")).then(|| {
        quote! {
            #[cfg(not(target_os = "cuda"))]
            const _: () = {
                extern "C" fn __warpkiln_list() {
                    // SAFETY: it is a whole static in a writable section.
                    unsafe { ::cuda_std::cpu::list_static::<#ty>(#is_local, &raw const #name) }
                }

                #[used]
                #[unsafe(link_section = ".init_array")]
                static __WARPKILN_BEFORE_MAIN: extern "C" fn() = __warpkiln_list;
            };
        }
    });
    // On the host, the executor swaps its bytes, which must therefore not be read-only.
    let writable = for_cpu.is_some().then(
        || quote!(#[cfg_attr(not(target_os = "cuda"), unsafe(link_section = ".data.warpkiln"))]),
    );
    // The section is what survives into the bitcode, for the back end to read.
    Ok(quote! {
        #[cfg_attr(target_os = "cuda", unsafe(link_section = #section))]
        #writable
        #item
        #for_cpu
    })
}

pub fn constant(arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    if !arguments.is_empty() {
        return Err(Error::new_spanned(arguments, "`#[constant]` takes no arguments"));
    }
    let mut item: ItemStatic = syn::parse2(item).map_err(|error| {
        Error::new(error.span(), "`#[constant]` goes on a `static` with a value")
    })?;
    let (name, value, ty) = (item.ident.to_string(), &item.expr, &item.ty);
    item.expr = syn::parse_quote!(::cuda_std::kernel_abi::named::<#ty, _>(#value, #name));
    let placed = expand(quote!(constant), quote!(#item))?;
    Ok(quote! {
        #[cfg_attr(target_os = "cuda", unsafe(no_mangle))]
        #placed
    })
}
