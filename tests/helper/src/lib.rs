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
