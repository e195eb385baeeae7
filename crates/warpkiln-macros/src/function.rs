//! The attributes of functions that are not kernels.

use crate::unroll;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    Attribute, Error, FnArg, ForeignItem, ItemFn, ItemForeignMod, Result, Safety, parse_quote,
};
use warpkiln_abi::symbols::VISIBLE_SECTION;

pub fn device(arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let mut function = parse("device", arguments, item)?;
    unroll::mark_loops(&mut function.block)?;
    Ok(quote!(#function))
}

pub fn gpu_only(arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    if let (true, Ok(block)) = (arguments.is_empty(), syn::parse2(item.clone())) {
        return gpu_only_block(block);
    }
    let function = parse("gpu_only", arguments, item)?;
    let ItemFn { attrs, vis, sig, .. } = &function;
    let message = format!("`{}` only runs inside a kernel, on a GPU", sig.ident);
    Ok(quote! {
        #[cfg(target_os = "cuda")]
        #function

        #[cfg(not(target_os = "cuda"))]
        #[allow(unused_variables, unused_mut)]
        #(#attrs)*
        #vis #sig {
            ::core::panic!(#message)
        }
    })
}

/// The host has none of the C++, so it gets functions of the same names that say so.
fn gpu_only_block(block: ItemForeignMod) -> Result<TokenStream> {
    let on_host = |item: &ForeignItem| {
        let ForeignItem::Fn(function) = item else {
            return Err(Error::new_spanned(item, "a `#[gpu_only]` block can have only functions"));
        };
        let syn::ForeignItemFn { mut attrs, vis, mut sig, .. } = function.clone();
        attrs.retain(|attribute| !is_named(attribute, "link_name"));
        sig.safety = match sig.safety {
            Safety::Safe(_) => Safety::Default,
            _ => Safety::Unsafe(Default::default()),
        };
        for input in &mut sig.inputs {
            if let FnArg::Typed(input) = input {
                input.pat = parse_quote!(_);
            }
        }
        let message = format!(
            "`{}` is CUDA C++, which the CPU executor cannot run; launch this kernel on a GPU",
            sig.ident
        );
        Ok(quote! {
            #[cfg(not(target_os = "cuda"))]
            #[allow(non_snake_case, clippy::missing_safety_doc, clippy::too_many_arguments)]
            #[track_caller]
            #(#attrs)*
            #vis #sig {
                ::core::panic!(#message)
            }
        })
    };
    let on_host = block.items.iter().map(on_host).collect::<Result<TokenStream>>()?;
    Ok(quote! {
        #[cfg(target_os = "cuda")]
        #block
        #on_host
    })
}

pub fn externally_visible(arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let function = parse("externally_visible", arguments, item)?;
    let is_named =
        |attribute| is_named(attribute, "no_mangle") || is_named(attribute, "export_name");
    if !function.attrs.iter().any(is_named) {
        let message = "a visible function needs a name that PTX allows; add `#[unsafe(no_mangle)]`";
        return Err(Error::new_spanned(function.sig.ident, message));
    }
    // The section is what survives into the bitcode, for the back end to read.
    Ok(quote! {
        #[cfg_attr(target_os = "cuda", unsafe(link_section = #VISIBLE_SECTION))]
        #function
    })
}

/// With or without `unsafe(…)` around it.
pub fn is_named(attribute: &Attribute, name: &str) -> bool {
    attribute.path().is_ident(name)
        || attribute.path().is_ident("unsafe")
            && attribute.parse_args::<syn::Meta>().is_ok_and(|inner| inner.path().is_ident(name))
}

fn parse(name: &str, arguments: TokenStream, item: TokenStream) -> Result<ItemFn> {
    if !arguments.is_empty() {
        return Err(Error::new_spanned(arguments, format!("`#[{name}]` takes no arguments")));
    }
    syn::parse2(item)
        .map_err(|error| Error::new(error.span(), format!("`#[{name}]` goes on a function")))
}
