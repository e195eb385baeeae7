#![no_std]

use cuda_std::{kernel, thread};

/// `y = a * x + y`. Each thread strides over the data, so a grid of any size covers it.
///
/// # Safety
/// `y` points to `x.len()` values apart from `x`, and the launch is one-dimensional.
#[kernel]
pub unsafe fn saxpy(a: f32, x: &[f32], y: *mut f32) {
    let stride = (thread::grid_dim_x() * thread::block_dim_x()) as usize;
    let mut i = thread::index_1d() as usize;
    while i < x.len() {
        // SAFETY: `i` is in bounds, and no other thread has it.
        unsafe { *y.add(i) += a * x[i] };
        i += stride;
    }
}
