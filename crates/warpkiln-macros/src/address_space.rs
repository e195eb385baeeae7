use crate::{function::is_named, identity};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, ItemStatic, Result, StaticMutability};
use warpkiln_abi::symbols::{BORROWABLE, CONSTANT, CONSTANT_LAYOUT, SPACE_SECTION};

pub fn expand(arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let item: ItemStatic = syn::parse2(item).map_err(|error| {
        Error::new(error.span(), "`#[address_space]` goes on a `static` with a value")
    })?;
    let space = arguments.to_string();
    if !["global", "shared", "constant", "local"].contains(&&*space) {
        let message = "expected `global`, `shared`, `constant` or `local`";
        return Err(Error::new_spanned(arguments, message));
    }
    let is_borrowable = matches!(item.mutability, StaticMutability::None);
    let section = format!("{SPACE_SECTION}{space}{}", if is_borrowable { BORROWABLE } else { "" });
    let (name, ty, is_local) = (&item.ident, &item.ty, space == "local");
    let for_cpu = (is_local || space == "shared").then(|| {
        quote! {
            #[cfg(not(target_os = "cuda"))]
            const _: () = {
                extern "C" fn __warpkiln_list() {
                    // SAFETY: it is a whole static in a writable section.
                    unsafe { ::cuda_std::executor::list_static::<#ty>(#is_local, &raw const #name) }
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
    // The back end decides the name.
    item.attrs.retain(|attribute| !is_named(attribute, "no_mangle"));
    let [key, symbol, layout_symbol] =
        ["", CONSTANT, CONSTANT_LAYOUT].map(|prefix| identity::key(prefix, &item.ident));
    let (value, ty) = (&item.expr, item.ty.clone());
    item.expr = syn::parse_quote!(::cuda_std::kernel_abi::with_key::<#ty, _>(#value, #key));
    let section = format!("{SPACE_SECTION}constant");
    Ok(quote! {
        #[cfg_attr(target_os = "cuda", unsafe(export_name = #symbol), unsafe(link_section = #section))]
        #item

        #[cfg(target_os = "cuda")]
        const _: () = {
            #[unsafe(export_name = #layout_symbol)]
            static __WARPKILN_LAYOUT: u64 = {
                use ::cuda_std::data::Opaque as _;
                ::cuda_std::data::Describe::<#ty>::LAYOUT
            };
        };
    })
}
