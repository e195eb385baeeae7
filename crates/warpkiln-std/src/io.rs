//! Printing from a kernel.
//!
//! The driver keeps the text in a ring buffer, of `ResourceLimit::PrintfFifoSize`, and writes it to the
//! C library's standard output when the host next synchronises or launches.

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

/// Prints as `std::print!` does, without the heap.
///
/// Up to 255 bytes come out in one piece. Between longer pieces there may be other threads' text.
#[cfg(target_os = "cuda")]
#[macro_export]
macro_rules! print {
    ($($arguments:tt)*) => {
        $crate::io::line::print(::core::format_args!($($arguments)*), false)
    };
}

/// [`print!`], and a newline.
#[cfg(target_os = "cuda")]
#[macro_export]
macro_rules! println {
    () => { $crate::print!("\n") };
    ($($arguments:tt)*) => {
        $crate::io::line::print(::core::format_args!($($arguments)*), true)
    };
}

#[cfg(target_os = "cuda")]
#[doc(hidden)]
pub mod line {
    use super::vprintf;
    use crate::kernel_abi::unroll;
    use core::{
        fmt::{self, Write},
        mem::MaybeUninit,
    };

    const CAPACITY: usize = 255;

    unsafe extern "C" {
        /// The back end flattens what lies between these two.
        safe fn __warpkiln_print_starts();
        safe fn __warpkiln_print_ends();
    }

    #[inline(always)]
    pub fn print(arguments: fmt::Arguments, ends_line: bool) {
        let mut line = Line { length: 0, bytes: [MaybeUninit::uninit(); _] };
        __warpkiln_print_starts();
        _ = fmt::write(&mut line, arguments);
        __warpkiln_print_ends();
        if ends_line {
            line.append("\n");
        }
        line.flush();
    }

    struct Line {
        length: u8,
        bytes: [MaybeUninit<u8>; CAPACITY + 1],
    }

    impl Write for Line {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.append(text);
            Ok(())
        }
    }

    impl Line {
        #[inline(never)]
        fn append(&mut self, text: &str) {
            for &byte in text.as_bytes() {
                unroll(1);
                if usize::from(self.length) == CAPACITY || byte == 0 {
                    self.flush();
                }
                if byte == 0 {
                    // SAFETY: the format takes one `int`.
                    unsafe { vprintf(c"%c".as_ptr().cast(), [0u64].as_ptr().cast()) };
                } else {
                    self.bytes[usize::from(self.length)].write(byte);
                    self.length = self.length.wrapping_add(1);
                }
            }
        }

        #[inline(never)]
        fn flush(&mut self) {
            self.bytes[usize::from(core::mem::take(&mut self.length))].write(0);
            // SAFETY: the format takes one C string. The text itself is never read as a format.
            unsafe { vprintf(c"%s".as_ptr().cast(), [self.bytes.as_ptr()].as_ptr().cast()) };
        }
    }
}
