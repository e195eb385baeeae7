//! What the test kernels need from a crate other than their own.

#![no_std]

use cuda_std::{bytemuck::Pod, shared::Shared};

#[inline(never)]
pub fn barrier() {
    cuda_std::thread::sync_threads();
}

/// Small enough that rustc copies each instance into every crate that uses it.
#[inline]
pub fn cell<T: Pod>() -> Shared<T> {
    cuda_std::shared![T; 1]
}

#[inline(never)]
pub fn own_copy_of_cell() -> Shared<u32> {
    cell()
}

#[cuda_std::kernel]
pub fn count_up(start: u32, out: cuda_std::Output<u32>) {
    out.into_iter().for_each(|(i, out)| *out = start + *STEP * i as u32);
}

#[cuda_std::constant]
pub static STEP: cuda_std::Constant<u32> = cuda_std::Constant::new(1);
