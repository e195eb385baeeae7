//! The arguments of `#[kernel(…)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{
    Error, Expr, Ident, PathSegment, Result, Token,
    parse::{Parse, ParseStream},
    spanned::Spanned,
};

const COUNTS: [&str; 3] = ["max_threads", "min_blocks", "max_registers"];
const SHAPES: [&str; 2] = ["block", "cluster"];

pub struct Arguments {
    /// A constant expression of the type `cuda_std::kernel_abi::Bounds`.
    pub bounds: TokenStream,
    /// Each a name with generic arguments.
    pub instances: Vec<PathSegment>,
}

impl Parse for Arguments {
    fn parse(input: ParseStream) -> Result<Self> {
        let (mut bounds, mut instances, mut seen) =
            (quote!(::cuda_std::kernel_abi::Bounds::NONE), Vec::new(), Vec::new());
        while !input.is_empty() {
            let name: Ident = input.parse()?;
            if seen.contains(&name) {
                return Err(Error::new_spanned(
                    &name,
                    format!("`{name}` is given twice; remove one"),
                ));
            }
            if name == "instances" {
                let list;
                syn::parenthesized!(list in input);
                instances.extend(list.parse_terminated(PathSegment::parse, Token![,])?);
            } else if name == "grid_dim" || name == "block_dim" {
                // Rust-CUDA's hints, such as `1d`. The fast path tests for that shape instead.
                input.parse::<Token![=]>().and_then(|_| input.parse::<syn::Lit>())?;
            } else if name == "fma" {
                bounds.extend(quote!(.fma()));
            } else if COUNTS.iter().chain(&SHAPES).any(|known| name == known) {
                let value: Expr = input.parse::<Token![=]>().and_then(|_| input.parse())?;
                let is_count = COUNTS.iter().any(|count| name == count);
                let argument = if is_count { quote!((#value) as u64) } else { shape(&value)? };
                bounds.extend(quote_spanned!(value.span()=> .#name(#argument)));
            } else {
                let known = [&COUNTS[..], &SHAPES].concat().join("`, `");
                return Err(Error::new_spanned(
                    name,
                    format!("`#[kernel]` takes only `{known}`, `fma` and `instances`"),
                ));
            }
            seen.push(name);
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(Self { bounds: quote!(#bounds.checked()), instances })
    }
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
