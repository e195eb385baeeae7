//! The back end's own symbol names, and those that people read. `warpkiln_abi::symbols` has the shared ones.

use crate::llvm::Value;
use std::{cell::RefCell, collections::HashMap};
use warpkiln_abi::symbols::KERNEL_BODY;

/// The entry. It gets the kernel's own name only when printed, as that may be `sinf` or `memcpy`.
pub const KERNEL_ENTRY: &str = "__warpkiln_entry_";
/// Starts the name of a kernel's copy of a local static that safe code can borrow.
pub const BORROWABLE_COPY: &str = "local static ";
/// Starts the name of a mutable static that the host has too. Its path follows.
pub const HOST_STATIC: &str = "host static ";
/// The shared memory whose size a launch chooses.
pub const DYNAMIC_SHARED: &str = "__warpkiln_dynamic_shared_memory";

/// The functions that the driver supplies to every module.
pub const DRIVER_FUNCTIONS: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

/// A global's Rust path, without hashes.
pub fn readable(global: Value) -> String {
    let name = global.name();
    match [KERNEL_ENTRY, KERNEL_BODY].iter().find_map(|prefix| name.strip_prefix(prefix)) {
        Some(kernel) => kernel.into(),
        None => demangled(&name).unwrap_or(name),
    }
}

/// `None` for a name that the programmer chose, as with `#[no_mangle]`.
pub fn demangled(name: &str) -> Option<String> {
    thread_local! {
        /// Many passes ask it of every function.
        static KNOWN: RefCell<HashMap<String, Option<String>>> = RefCell::default();
    }
    let demangle =
        |name: &String| rustc_demangle::try_demangle(name).ok().map(|path| format!("{path:#}"));
    KNOWN.with_borrow_mut(|known| known.entry(name.into()).or_insert_with_key(demangle).clone())
}

/// `main::{closure}` for `main::{closure#2}`.
pub fn without_numbers(path: &str) -> String {
    let mut parts = path.split('#');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        text + part.trim_start_matches(|letter: char| letter.is_ascii_digit())
    })
}

/// Whether PTX allows `name`, leaving out the forms with `$` and `%` that our own names use.
pub fn is_ptx_identifier(name: &str) -> bool {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_word
        && !name.starts_with(|first: char| first.is_ascii_digit())
        && !["", "_", "WARP_SZ"].contains(&name)
}

/// After a kernel's entry: the function that its fast path falls back on.
pub const GENERAL_BODY: &str = ".general";

/// Its name in the PTX, up to the `$`.
pub fn general_stem(kernel: &str) -> String {
    format!("{kernel}_general")
}

/// Takes names as the PTX has them.
pub fn is_general_body_of(kernel: &str, function: &str) -> bool {
    function.split_once('$').is_some_and(|(stem, _)| stem == general_stem(kernel))
}
