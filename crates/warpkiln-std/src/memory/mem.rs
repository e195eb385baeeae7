//! The device heap, and the sizes of shared memory.

use core::{
    alloc::{GlobalAlloc, Layout},
    ffi::c_void,
};

unsafe extern "C" {
    /// Takes `size` bytes, aligned to 16, from the device heap. Null if it has no room.
    pub fn malloc(size: usize) -> *mut c_void;
    /// Gives back what [`malloc`] gave, to this thread or any other.
    pub fn free(pointer: *mut c_void);
}

/// The bytes of dynamic shared memory that the launch gave each block.
#[inline(always)]
pub fn dynamic_smem_size() -> u32 {
    special_register!("dynamic_smem_size")
}

/// The bytes of a block's static and dynamic shared memory, rounded up to the GPU's unit of allocation.
#[inline(always)]
pub fn total_smem_size() -> u32 {
    special_register!("total_smem_size")
}

/// The word's bits, with some definite value for any that are uninitialised. It costs no instruction, and lets a value
/// with padding pass through shuffles and atomics.
#[inline(always)]
#[allow(asm_sub_register, reason = "the register is named only in a comment")]
pub fn freeze(mut word: core::mem::MaybeUninit<u32>) -> u32 {
    // SAFETY: the compiler must assume that the assembly sets every bit.
    unsafe {
        #[cfg(target_os = "cuda")]
        core::arch::asm!("/* {} */", inout(reg32) word, options(pure, nomem, nostack));
        #[cfg(not(target_os = "cuda"))]
        core::arch::asm!("/* {} */", inout(reg) word, options(pure, nomem, nostack, preserves_flags));
        word.assume_init()
    }
}

/// Starts to bring the values into the L2 cache, and returns at once. Before sm_90, and on the CPU, it does nothing.
///
/// # Safety
/// They are in global memory.
#[inline(always)]
pub unsafe fn prefetch<T>(values: *const T, count: u32) {
    // The instruction takes whole, aligned groups of 16 bytes.
    let skipped = values.addr().wrapping_neg() as u32 % 16;
    let bytes = count.wrapping_mul(size_of::<T>() as u32).saturating_sub(skipped) & !15;
    if cfg!(target_feature = "compute_90") && bytes > 0 {
        // SAFETY: as the caller promises, and it changes no value.
        unsafe {
            asm!(
                "{{ .reg .u64 a; cvta.to.global.u64 a, {}; cp.async.bulk.prefetch.L2.global [a], {}; }}",
                in(reg64) values.addr() + skipped as usize, in(reg32) bytes, options(nomem, nostack),
            )
        }
    }
}

/// What the driver's `malloc` guarantees.
const HEAP_ALIGN: usize = 16;

/// [`malloc`] and [`free`] as an allocator, for any alignment.
pub struct CUDAAllocator;

/// The allocator behind `Box` and `Vec` on the GPU.
pub static GLOBAL_ALLOCATOR: CUDAAllocator = CUDAAllocator;

// SAFETY: each block comes from `malloc`, is aligned as asked, and goes back to `free` under the
// address that `malloc` gave.
unsafe impl GlobalAlloc for CUDAAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let slack = if layout.align() > HEAP_ALIGN { layout.align() } else { 0 };
        // SAFETY: `malloc` takes any size, and a layout's size leaves room for its alignment.
        let start = unsafe { malloc(layout.size() + slack) }.cast::<u8>();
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
            let is_moved = layout.align() > HEAP_ALIGN;
            free(if is_moved {
                pointer.cast::<*mut c_void>().sub(1).read()
            } else {
                pointer.cast()
            })
        }
    }
}
