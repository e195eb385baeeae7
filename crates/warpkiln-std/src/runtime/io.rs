//! Printing from a kernel.
//!
//! The `warpkiln` crate writes the text to standard output as it comes, and all of it by the time that a wait for
//! the kernel returns. Under any other loader it goes through the driver's `printf`, which drops what does not fit
//! in its buffer; a launch that prints thousands of lines says so.

pub use crate::syscalls::{__assertfail, vprintf};

/// Prints as `std::print!` does, without the heap.
///
/// Up to 255 bytes come out in one piece. Between longer pieces there may be other threads' text.
#[cfg(target_os = "cuda")]
#[macro_export]
macro_rules! print {
    ($($arguments:tt)*) => {
        $crate::io::__print(::core::format_args!($($arguments)*), false)
    };
}

/// [`print!`], and a newline.
#[cfg(target_os = "cuda")]
#[macro_export]
macro_rules! println {
    () => { $crate::print!("\n") };
    ($($arguments:tt)*) => {
        $crate::io::__print(::core::format_args!($($arguments)*), true)
    };
}

#[cfg(target_os = "cuda")]
#[doc(hidden)]
pub use crate::runtime::print::print as __print;
