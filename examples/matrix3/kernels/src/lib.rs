//! The builder adds `#![no_std]`, so a kernel crate can leave it out.

use cuda_std::prelude::*;
use nalgebra::Matrix3;

/// Each thread computes one cell of `a * b`, from a row view and a column view.
///
/// # Safety
/// `product` points to a matrix apart from `a` and `b`.
#[kernel]
pub unsafe fn multiply(a: &Matrix3<u8>, b: &Matrix3<u8>, product: *mut Matrix3<u8>) {
    let index = thread::index_2d();
    let (row, column) = (index.x as usize, index.y as usize);
    if row < 3 && column < 3 {
        let cell = (a.row(row) * b.column(column)).sum();
        // SAFETY: a `Matrix3` is its nine cells, column by column, and no other thread has this one.
        unsafe { product.cast::<u8>().add(column * 3 + row).write(cell) };
    }
}
