//! What identifies an item in both the host's build and the GPU's, and how its crate is being built.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use std::env;
use syn::ext::IdentExt;

/// `name@version`, as cargo tells rustc.
pub fn package() -> String {
    let [name, version] =
        ["CARGO_PKG_NAME", "CARGO_PKG_VERSION"].map(|name| env::var(name).unwrap_or_default());
    format!("{name}@{version}")
}

/// A literal of `prefix` and the item's [key](warpkiln_abi::symbols).
pub fn key(prefix: &str, item: &Ident) -> TokenStream {
    let (start, end) = (format!("{prefix}{}/", package()), format!("::{}", item.unraw()));
    quote!(::core::concat!(#start, ::core::module_path!(), #end))
}

/// The crate's features, from the command line of the rustc that this macro runs in. No `cfg` can list them.
pub fn features() -> Vec<String> {
    let feature = |argument: String| {
        let setting = argument.trim_start_matches("--cfg=");
        Some(setting.strip_prefix("feature=\"")?.strip_suffix('"')?.to_owned())
    };
    crate::rustc::arguments().into_iter().filter_map(feature).collect()
}

/// Whether the crate is a program, an integration test or a doctest, which have host code beside any kernel.
pub fn is_program() -> bool {
    ["CARGO_BIN_NAME", "CARGO_TARGET_TMPDIR", "UNSTABLE_RUSTDOC_TEST_PATH"]
        .iter()
        .any(|name| env::var_os(name).is_some())
}
