#![no_std]

use cuda_std::prelude::*;

/// Each thread gets its own elements of `sum`, so a launch of any shape covers them all once.
#[kernel]
pub fn vecadd(a: &[f32], b: &[f32], sum: Output<f32>) {
    for (i, sum) in sum {
        *sum = a[i] + b[i];
    }
}
