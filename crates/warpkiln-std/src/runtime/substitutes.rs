//! What the back end puts in place of parts of `std` that would need an operating system. They also replace a
//! program's own `#[global_allocator]`, which is for the host.

use crate::mem::GLOBAL_ALLOCATOR;
use core::{
    alloc::{GlobalAlloc, Layout},
    fmt,
};
use warpkiln_abi::symbol;

#[unsafe(export_name = symbol!(SUBSTITUTE, "_print"))]
fn print(arguments: fmt::Arguments) {
    super::print::print(arguments)
}

#[unsafe(export_name = symbol!(SUBSTITUTE, "_eprint"))]
fn eprint(arguments: fmt::Arguments) {
    super::print::print(arguments)
}

/// `panic!` with a literal, before the 2021 edition.
#[unsafe(export_name = symbol!(SUBSTITUTE, "begin_panic"))]
#[track_caller]
#[cold]
fn begin_panic(message: &'static str) -> ! {
    panic!("{message}")
}

#[unsafe(export_name = symbol!(SUBSTITUTE, "abort"))]
#[cold]
fn abort() -> ! {
    panic!("the kernel called `std::process::abort`")
}

#[unsafe(export_name = symbol!(SUBSTITUTE, "__rust_no_alloc_shim_is_unstable_v2"))]
fn expect_allocator() {}

macro_rules! allocator {
    ($($symbol:literal = $method:ident($($pointer:ident)?; $($new_size:ident)?) -> $result:ty;)*) => {$(
        #[unsafe(export_name = symbol!(SUBSTITUTE, $symbol))]
        unsafe fn $method($($pointer: *mut u8,)? size: usize, align: usize $(, $new_size: usize)?) -> $result {
            // SAFETY: `alloc` calls these as it would the allocator itself, with the parts of a layout.
            unsafe { GLOBAL_ALLOCATOR.$method($($pointer,)? Layout::from_size_align_unchecked(size, align) $(, $new_size)?) }
        }
    )*};
}

allocator! {
    "__rust_alloc" = alloc(;) -> *mut u8;
    "__rust_alloc_zeroed" = alloc_zeroed(;) -> *mut u8;
    "__rust_dealloc" = dealloc(pointer;) -> ();
    "__rust_realloc" = realloc(pointer; new_size) -> *mut u8;
}
