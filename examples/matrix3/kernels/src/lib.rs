//! The builder adds `#![no_std]`, so a kernel crate can leave it out.

use cuda_std::{AsPod, prelude::*};
use nalgebra::Matrix3;

/// Each thread computes cells of `a * b`, from a row view and a column view.
#[kernel]
pub fn multiply(a: AsPod<Matrix3<u8>>, b: AsPod<Matrix3<u8>>, product: Output2d<u8>) {
    for ((column, row), cell) in product {
        *cell = (a.row(row) * b.column(column)).sum();
    }
}
