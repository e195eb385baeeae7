//! The functions that the driver supplies for printing.

use core::ffi::c_void;

unsafe extern "C" {
    /// The driver's `printf`. `values` points to the arguments, each aligned to its size.
    pub fn vprintf(format: *const u8, values: *const c_void) -> i32;
    /// The driver's failed `assert`: prints these C strings and fails the launch. `char_size` is 1.
    pub fn __assertfail(
        message: *const u8,
        file: *const u8,
        line: u32,
        function: *const u8,
        char_size: usize,
    );
}
