//! The arguments of `#[kernel(…)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{
    Error, Expr, MetaNameValue, Result, Token, parse::Parser, punctuated::Punctuated,
    spanned::Spanned,
};

const COUNTS: [&str; 3] = ["max_threads", "min_blocks", "max_registers"];
const SHAPES: [&str; 2] = ["block", "cluster"];

/// A constant expression of the type `cuda_std::kernel_abi::Bounds`.
pub fn expand(arguments: TokenStream) -> Result<TokenStream> {
    let arguments = Punctuated::<MetaNameValue, Token![,]>::parse_terminated.parse2(arguments)?;
    let (mut bounds, mut seen) = (quote!(::cuda_std::kernel_abi::Bounds::NONE), Vec::new());
    for MetaNameValue { path, value, .. } in arguments {
        let Some(&name) = COUNTS.iter().chain(&SHAPES).find(|name| path.is_ident(name)) else {
            let known = [&COUNTS[..], &SHAPES].concat().join("`, `");
            return Err(Error::new_spanned(path, format!("`#[kernel]` takes only `{known}`")));
        };
        if seen.contains(&name) {
            return Err(Error::new_spanned(path, format!("`{name}` is given twice; remove one")));
        }
        seen.push(name);
        let argument =
            if COUNTS.contains(&name) { quote!((#value) as u64) } else { shape(&value)? };
        bounds.extend(quote_spanned!(value.span()=> .#path(#argument)));
    }
    Ok(quote!(#bounds.checked()))
}

fn shape(value: &Expr) -> Result<TokenStream> {
    let sizes: Vec<_> = match value {
        Expr::Tuple(tuple) => tuple.elems.iter().collect(),
        single => vec![single],
    };
    if !(1..=3).contains(&sizes.len()) {
        return Err(Error::new_spanned(value, "a shape is `x`, `(x, y)` or `(x, y, z)`"));
    }
    let ones = (sizes.len()..3).map(|_| quote!(1));
    Ok(quote!([#((#sizes) as u64,)* #(#ones,)*]))
}
