//! Shared, constant and global statics, and rounding.

use core::{mem::MaybeUninit, ptr::NonNull};
use cuda_std::{address_space, kernel, thread};

#[address_space(constant)]
static SQUARES: [u32; 4] = [0, 1, 4, 9];

#[address_space(constant)]
#[unsafe(no_mangle)]
static mut SET_BY_HOST: [u32; 4] = [0; 4];

#[unsafe(no_mangle)]
static mut LAUNCHES: u32 = 40;

#[kernel]
pub unsafe fn use_statics(out: *mut u32) {
    let i = thread::index_1d() as usize;
    unsafe {
        out.add(i).write(SQUARES[i] + SET_BY_HOST[i]);
        if thread::first() {
            LAUNCHES += 1;
        }
    }
}

/// The first shared byte has address 0 in its own space.
#[kernel]
pub unsafe fn first_shared_address(choose: &u32, out: *mut [u32; 2]) {
    #[address_space(shared)]
    static mut ONLY: [MaybeUninit<u32>; 4] = [MaybeUninit::uninit(); 4];
    let pointer = (&raw mut ONLY).cast::<u32>().wrapping_add(*choose as usize);
    let maybe = if *choose < 4 { NonNull::new(pointer) } else { None };
    unsafe {
        pointer.write(5);
        out.write([pointer.is_null().into(), maybe.map_or(0, |pointer| pointer.read())]);
    }
}

/// Each of 64 threads writes to the array that its flag picks, then reads its mirror image's.
#[kernel]
pub unsafe fn two_shared_arrays(flags: &[u32], out: *mut u32) {
    #[address_space(shared)]
    static mut EVEN: [MaybeUninit<u32>; 64] = [MaybeUninit::uninit(); 64];
    #[address_space(shared)]
    static mut ODD: [MaybeUninit<u32>; 64] = [MaybeUninit::uninit(); 64];
    let cell = |i: usize| {
        if flags[i].is_multiple_of(2) { &raw mut EVEN } else { &raw mut ODD }
            .cast::<u32>()
            .wrapping_add(i)
    };
    let i = thread::thread_idx_x() as usize;
    unsafe {
        cell(i).write(flags[i]);
        thread::sync_threads();
        out.add(i).write(cell(63 - i).read());
    }
}

#[kernel]
pub fn multiply_add(a: &f32, c: &f32, out: &mut f32) {
    *out = a * a + c;
}
