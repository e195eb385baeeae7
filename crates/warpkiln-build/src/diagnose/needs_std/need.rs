//! Recognises what a compile error wanted from `std`.
//!
//! Every crate is compiled as `no_std`, so one that never said so just misses names.

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticSpan};

const PRINTING: &str = "print println";
const PRINTING_ERRORS: &str = "eprint eprintln dbg";
const HEAP: &str = "vec format Vec String Box ToString ToOwned";
const HEAP_METHODS: &str = "to_string to_owned to_vec into_vec to_lowercase to_uppercase repeat \
    replace join concat sort sort_by sort_by_key";
const FLOAT_METHODS: &str = "floor ceil round round_ties_even trunc fract mul_add div_euclid \
    rem_euclid powi powf sqrt cbrt hypot exp exp2 exp_m1 ln ln_1p log log2 log10 sin cos tan sin_cos \
    asin acos atan atan2 sinh cosh tanh asinh acosh atanh";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Crate,
    ThreadLocal,
    PrintingErrors,
    /// A macro that `cuda_std` has too.
    Printing,
    /// A name that `alloc` has too.
    Heap,
    FloatMethod,
}

impl Need {
    pub fn shown_by(error: &Diagnostic) -> Option<Self> {
        let message = error.message.as_str();
        let name = message.split('`').nth(1)?;
        let is_among = |names: &str| names.split(' ').any(|other| other == name);
        let is_unresolved = is_unresolved_name(error);
        let span = primary_span(error);
        let label = span.and_then(|span| span.label.as_deref()).unwrap_or_default();

        if is_unresolved
            && (name == "std" || name.starts_with("std::") || label.contains("crate `std`"))
        {
            let line = span.and_then(|span| span.text.first());
            let is_thread_local = line.is_some_and(|line| line.text.contains("thread_local"));
            Some(if is_thread_local { Self::ThreadLocal } else { Self::Crate })
        } else if message.starts_with("cannot find macro") && name == "thread_local" {
            Some(Self::ThreadLocal)
        } else if message.starts_with("cannot find macro") && is_among(PRINTING) {
            Some(Self::Printing)
        } else if message.starts_with("cannot find macro") && is_among(PRINTING_ERRORS) {
            Some(Self::PrintingErrors)
        } else if is_unresolved && is_among(HEAP) {
            Some(Self::Heap)
        } else if message.starts_with("no method named") && is_among(HEAP_METHODS) {
            let receiver = message.split('`').nth(3)?;
            let is_built_in = receiver.contains('[') || receiver.ends_with("str");
            (is_built_in || name.starts_with("to_")).then_some(Self::Heap)
        } else if message.starts_with("no method named") && is_among(FLOAT_METHODS) {
            let receiver = message.split('`').nth(3)?.trim_start_matches('&');
            matches!(receiver, "f32" | "f64").then_some(Self::FloatMethod)
        } else {
            None
        }
    }

    /// Whether only `std` has it. In a crate that is meant to be `no_std`, any other is a missing import.
    pub fn is_only_in_std(self) -> bool {
        matches!(self, Self::Crate | Self::ThreadLocal | Self::PrintingErrors)
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Crate => "a GPU has `core` and `alloc` but no `std`",
            Self::ThreadLocal => "a GPU has no thread-local storage",
            Self::PrintingErrors => "a kernel has no standard error",
            Self::Printing | Self::Heap => "only `std` brings this into scope by itself",
            Self::FloatMethod => "`core` does not have this method",
        }
    }

    /// For a crate that the user can edit.
    pub fn remedy(self) -> &'static str {
        match self {
            Self::Crate => {
                "take it from `core` or `alloc`, or put host-only code under `#[cfg(not(target_os = \"cuda\"))]`"
            }
            Self::ThreadLocal => {
                "a GPU has no thread-local storage; keep each thread's state in local variables, and pass it on"
            }
            Self::PrintingErrors => "print to standard output, with `use cuda_std::println;`",
            Self::Printing => {
                "add `use cuda_std::{print, println};`, or `use cuda_std::prelude::*;`"
            }
            Self::Heap => {
                "add `extern crate alloc;` and import it from there, as in `use alloc::vec::Vec;`"
            }
            Self::FloatMethod => {
                "use `cuda_std`, which gives floats these methods, or call the `libm` crate"
            }
        }
    }
}

/// A missing `std` causes more of these, wherever something that was built on it is used.
pub fn is_unresolved_name(error: &Diagnostic) -> bool {
    ["cannot find ", "can't find crate", "unresolved import", "failed to resolve"]
        .iter()
        .any(|start| error.message.starts_with(start))
}

pub fn primary_span(error: &Diagnostic) -> Option<&DiagnosticSpan> {
    error.spans.iter().find(|span| span.is_primary)
}
