//! Printing from a kernel, with `std`'s `print!`. It needs no heap. Up to 255 bytes come out in one piece, and between
//! longer pieces there may be other threads' text.
//!
//! The `warpkiln` crate writes the text to standard output as it comes, and all of it by the time that a wait for
//! the kernel returns. Under any other loader it goes through the driver's `printf`, which drops what does not fit
//! in its buffer; a launch that prints thousands of lines says so.

pub use crate::syscalls::{__assertfail, vprintf};
