//! Symbol names: those that `cuda_std`'s macros make, and those that people read.

use crate::llvm::Value;

/// The user's function.
pub const KERNEL_BODY: &str = "__warpkiln_body_";
/// Takes a pointer to each parameter's value, and calls the body.
pub const KERNEL_CALLER: &str = "__warpkiln_call_";
/// A table of the parameters' layouts.
pub const KERNEL_PARAMS: &str = "__warpkiln_params_";
/// What `#[kernel]`'s arguments say.
pub const KERNEL_BOUNDS: &str = "__warpkiln_bounds_";
/// The entry. It gets the kernel's own name only when printed, as that may be `sinf` or `memcpy`.
pub const KERNEL_ENTRY: &str = "__warpkiln_entry_";

/// Functions of `cuda_std` that the back end adds calls to.
pub const HELPER: &str = "__warpkiln_helper_";
/// Those of them that take formatted text, and must stay out of line.
pub const OUTPUT: &str = "__warpkiln_helper_output_";
/// Where the host may put the address of its own record of a panic.
pub const PANIC_RECORD: &str = "__warpkiln_panic_record";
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
    rustc_demangle::try_demangle(name).ok().map(|path| format!("{path:#}"))
}

/// Whether PTX allows `name`, leaving out the forms with `$` and `%` that our own names use.
pub fn is_ptx_identifier(name: &str) -> bool {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_word
        && !name.starts_with(|first: char| first.is_ascii_digit())
        && !["", "_", "WARP_SZ"].contains(&name)
}
