//! Names that PTX allows, and that do not depend on where the project was built.

use super::Dialect;
use crate::{job::Options, llvm::Value, nvptx::symbol};
use std::collections::HashMap;

const LONGEST_STEM: usize = 96;

pub fn assign(globals: &[Value], options: &Options) -> HashMap<Value, String> {
    let library = options.library.as_ref().map(|name| format!("${name}")).unwrap_or_default();
    let mut uses_of_stem = HashMap::<String, u32>::new();
    let mut name = |global: Value| {
        if global.name().starts_with("llvm.") {
            return intrinsic(&global.name(), Dialect::of(options.arch));
        }
        if !global.is_local() {
            return symbol::readable(global);
        }
        let stem = stem(global);
        let count = uses_of_stem.entry(stem.clone()).or_default();
        *count += 1;
        // No exported name has a `$`.
        format!("{stem}${count}{library}")
    };
    globals.iter().map(|&global| (global, name(global))).collect()
}

/// With typed pointers, an intrinsic's name includes what its pointers point to.
fn intrinsic(name: &str, dialect: Dialect) -> String {
    let part = |part| if part == "p0" && dialect == Dialect::TypedPointers { "p0i8" } else { part };
    name.split('.').map(part).collect::<Vec<_>>().join(".")
}

fn stem(global: Value) -> String {
    if !global.is_function() && symbol::demangled(&global.name()).is_none() {
        // rustc names anonymous data by a hash.
        return "data".into();
    }
    // The passes over PTX find a general body by its kernel's exact name.
    if let Some(entry) = global.name().strip_suffix(symbol::GENERAL_BODY)
        && let Some(kernel) = entry.strip_prefix(symbol::KERNEL_ENTRY)
    {
        return symbol::general_stem(kernel);
    }
    let path = symbol::without_numbers(&symbol::readable(global));
    let words: Vec<_> = path
        .split(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let mut stem = words.join("_");
    stem.truncate(LONGEST_STEM);
    if !stem.starts_with(|first: char| first.is_ascii_alphabetic()) {
        stem.insert(0, 'f');
    }
    stem
}
