//! The panic handler and the allocator.

use core::{
    alloc::{GlobalAlloc, Layout},
    panic::PanicInfo,
};

unsafe extern "C" {
    #[link_name = "llvm.trap"]
    safe fn trap() -> !;
    fn malloc(size: usize) -> *mut u8;
    fn free(pointer: *mut u8);
}

/// Ends the whole launch, which the host sees as an error.
#[panic_handler]
fn panic(_: &PanicInfo) -> ! {
    trap()
}

/// What the driver's `malloc` guarantees.
const HEAP_ALIGN: usize = 16;

struct DeviceHeap;

#[global_allocator]
static HEAP: DeviceHeap = DeviceHeap;

// SAFETY: each block comes from `malloc`, is aligned as asked, and goes back to `free` under the
// address that `malloc` gave.
unsafe impl GlobalAlloc for DeviceHeap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let slack = if layout.align() > HEAP_ALIGN { layout.align() } else { 0 };
        // SAFETY: `malloc` takes any size, and a layout's size leaves room for its alignment.
        let start = unsafe { malloc(layout.size() + slack) };
        if slack == 0 || start.is_null() {
            return start;
        }
        // SAFETY: this skips between 16 and `slack` bytes, so the block still fits and there is
        // room before it to remember `start`.
        unsafe {
            let aligned = start.add(slack - start.addr() % slack);
            aligned.cast::<*mut u8>().sub(1).write(start);
            aligned
        }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `pointer` came from `alloc` with this layout, which stored the start if it moved.
        unsafe {
            free(if layout.align() > HEAP_ALIGN {
                pointer.cast::<*mut u8>().sub(1).read()
            } else {
                pointer
            })
        }
    }
}
