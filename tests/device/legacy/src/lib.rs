//! Kernels as they were written for Rust-CUDA before July 2025.

#![cfg(target_os = "cuda")]
#![allow(improper_ctypes_definitions, clippy::missing_safety_doc)]

use cuda_std::prelude::*;
use cuda_std::{shared_array, vek::Vec2};
use nalgebra::Matrix3;

#[kernel]
pub unsafe fn multiply(a: &Matrix3<u8>, b: &Matrix3<u8>, product: *mut Matrix3<u8>) {
    let Vec2 { x, y } = thread::index_2d();
    let (row, column) = (x as usize, y as usize);
    (&mut *product)[(row, column)] = (a.row(row) * b.column(column)).sum();
}

#[kernel]
pub unsafe fn reverse(values: *mut u32) {
    let (tile, i) = (shared_array![u32; 64], thread::thread_idx().x as usize);
    *tile.add(i) = *values.add(i);
    thread::sync_threads();
    *values.add(i) = *tile.add(thread::block_dim().product() as usize - 1 - i);
}
