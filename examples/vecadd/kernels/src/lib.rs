#![no_std]

use cuda_std::{kernel, thread};

/// # Safety
/// `sum` has room for `a.len()` values, and the launch is one-dimensional.
#[kernel]
pub unsafe fn vecadd(a: &[f32], b: &[f32], sum: *mut f32) {
    let i = thread::index_1d() as usize;
    if i < a.len() {
        // SAFETY: `i` is in bounds, and no other thread has it.
        unsafe { sum.add(i).write(a[i] + b[i]) };
    }
}
