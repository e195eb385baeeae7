#![no_std]

use cuda_std::{Output, kernel};

/// A small whole number, so that every product is exact.
pub fn element(index: usize) -> f32 {
    (index * 7 % 11) as f32 - 5.0
}

#[kernel]
pub fn fill(matrix: Output<f32>) {
    for (i, cell) in matrix {
        *cell = element(i);
    }
}

#[kernel]
pub fn rectify(matrix: Output<f32>) {
    for (_, cell) in matrix {
        *cell = cell.max(0.0);
    }
}
