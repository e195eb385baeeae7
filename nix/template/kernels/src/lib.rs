#![no_std]

use cuda_std::prelude::*;

/// # Safety
/// `squares` has room for `numbers.len()` values, and the launch is one-dimensional.
#[kernel]
pub unsafe fn square(numbers: &[u32], squares: *mut u32) {
    let i = thread::index_1d() as usize;
    if let Some(number) = numbers.get(i) {
        // SAFETY: `i` is in bounds, and no other thread has it.
        unsafe { squares.add(i).write(number * number) };
    }
}
