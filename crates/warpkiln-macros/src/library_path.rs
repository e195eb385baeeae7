//! A program that depends only on `warpkiln` reaches the device library through that.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::quote_spanned;
use std::{env, fs, path::Path};

pub fn adjust(expansion: TokenStream) -> TokenStream {
    if has_only_warpkiln() { through_warpkiln(expansion) } else { expansion }
}

fn has_only_warpkiln() -> bool {
    let arguments = crate::rustc::arguments();
    let has = |name| {
        let names = arguments.iter().map(|argument| argument.trim_start_matches("--extern="));
        names.filter_map(|argument| argument.split_once('=')).any(|(own, _)| own == name)
    };
    if has("warpkiln") || has("cuda_std") {
        return !has("cuda_std");
    }
    // An editor's macro server has no such arguments.
    let manifest =
        Path::new(&env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join("Cargo.toml");
    fs::read_to_string(manifest)
        .is_ok_and(|text| !["warpkiln-std", "cuda_std"].iter().any(|name| text.contains(name)))
}

/// `::cuda_std` becomes `::warpkiln::cuda_std`.
fn through_warpkiln(tokens: TokenStream) -> TokenStream {
    let mut adjusted = Vec::<TokenTree>::new();
    for token in tokens {
        match &token {
            TokenTree::Group(group) => {
                let mut inner = Group::new(group.delimiter(), through_warpkiln(group.stream()));
                inner.set_span(group.span());
                adjusted.push(inner.into());
            }
            TokenTree::Ident(name) if name == "cuda_std" && starts_path(&adjusted) => {
                adjusted.extend(quote_spanned!(name.span()=> warpkiln::#name));
            }
            _ => adjusted.push(token),
        }
    }
    adjusted.into_iter().collect()
}

fn starts_path(before: &[TokenTree]) -> bool {
    let last = Vec::from_iter(before.iter().rev().take(3).map(|token| match token {
        TokenTree::Group(_) => String::new(),
        other => other.to_string(),
    }));
    let is_module =
        |word: &String| ["warpkiln", "prelude", "crate", "self", "super"].contains(&&**word);
    last.starts_with(&[":".into(), ":".into()]) && !last.get(2).is_some_and(is_module)
}
