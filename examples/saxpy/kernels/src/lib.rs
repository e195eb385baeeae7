#![no_std]

use cuda_std::{GpuFloat, Output, kernel};

/// `y = a * x + y`, rounded once. Each thread strides over the data, so a grid of any size covers it.
#[kernel(instances(saxpy<f32>, daxpy<f64>))]
pub fn axpy<T: GpuFloat>(a: T, x: &[T], y: Output<T>) {
    for (i, y) in y {
        *y = a.mul_add(x[i], *y);
    }
}
