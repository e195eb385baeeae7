//! Running out of stack or heap, as a panic at the user's line.
//!
//! The back end inlines the two guards into kernels whose stack the driver cannot size.

use super::{
    numbers::integer,
    panic::{append, claim, panic_starts, report},
    runtime,
};
use core::ptr;
use warpkiln_abi::{
    runtime::{Site, usable_stack},
    symbol,
};

/// Returns the lowest address that the stack may reach.
#[unsafe(export_name = symbol!(STACK_ENTER))]
fn enter() -> u32 {
    let frame: u32;
    // SAFETY: it only writes its result. In place of the zero, the back end puts what the kernel has taken of the stack.
    unsafe {
        asm!("{{ .reg .u32 %frame; mov.u32 %frame, 0x00000000; mov.u32 {}, %frame; }}", out(reg32) frame, options(nomem))
    };
    stack_pointer().wrapping_add(frame).wrapping_sub(usable())
}

#[unsafe(export_name = symbol!(STACK_CHECK))]
fn check(floor: u32, needed: u32, site: *const Site, function: &str) {
    if stack_pointer() < floor.wrapping_add(needed) {
        // The report needs stack itself, and a kernel's own frame may already be past the limit. No frame is
        // used again, so it starts over from the top.
        if cfg!(target_feature = "compute_52") {
            // SAFETY: that is within this thread's stack, and nothing returns from here.
            unsafe {
                asm!("stackrestore.u32 {};", in(reg32) floor.wrapping_add(usable() / 4 * 3) & !15)
            };
        }
        overflow(site, function)
    }
}

#[inline(always)]
fn usable() -> u32 {
    usable_stack(runtime().stack_limit) as u32
}

#[inline(always)]
fn stack_pointer() -> u32 {
    let address;
    // SAFETY: each only writes its result.
    unsafe {
        if cfg!(target_feature = "compute_52") {
            asm!("stacksave.u32 {};", out(reg32) address, options(nomem));
        } else {
            asm!("{{ .local .b32 slot; mov.u32 {}, slot; }}", out(reg32) address, options(nomem));
        }
    }
    address
}

#[cold]
#[inline(never)]
fn overflow(site: *const Site, function: &str) -> ! {
    panic_starts();
    claim(ptr::null());
    append("stack overflow in `");
    append(function);
    append("`: each thread has ");
    append(integer(runtime().stack_limit));
    append(
        " bytes of stack; raise that with `Device::set_stack_size` or `CudaBuilder::stack_size`. \
         If the warpkiln crate did not load the module, also set CU_LIMIT_STACK_SIZE to the builder's number",
    );
    report_at(site)
}

#[unsafe(export_name = symbol!(SUBSTITUTE, "__rust_alloc_error_handler"))]
#[cold]
fn out_of_heap(size: usize, _align: usize) -> ! {
    unsafe extern "C" {
        #[link_name = symbol!(CALL_SITE)]
        safe fn call_site() -> *const Site;
    }
    panic_starts();
    claim(ptr::null());
    append("out of heap memory: there is no room for ");
    append(integer(size as u64));
    append(" more bytes in a heap of ");
    append(integer(runtime().heap_limit));
    append(
        "; raise that with `Device::set_heap_size` or `CudaBuilder::heap_size`. \
         If the warpkiln crate did not load the module, set CU_LIMIT_MALLOC_HEAP_SIZE",
    );
    report_at(call_site())
}

#[inline(always)]
fn report_at(site: *const Site) -> ! {
    // SAFETY: both callers have called `claim`, and the back end passes only sites that it made.
    unsafe { report(|| ((&raw const (*site).file).cast(), (*site).line, (*site).column)) }
}
