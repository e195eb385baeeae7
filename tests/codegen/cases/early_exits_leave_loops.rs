// The slice's end is tested before the loop, whose copy then has only its counter to test, and is unrolled.
use cuda_std::prelude::*;

#[kernel]
pub fn column_sums(matrix: &[f32], rows: usize, sums: Output<f32>) {
    let width = sums.len();
    for (column, sum) in sums {
        *sum = matrix[column..].iter().step_by(width).take(rows).sum();
    }
}
//@ has: (?:ld\.global\.nc\.[fb]32[^$@]*){4}
