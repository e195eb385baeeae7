//! Kernels that go through their data once.

use cuda_std::{glam::Vec4, prelude::*, shared};

#[kernel]
pub fn saxpy(a: f32, x: &[Vec4], y: Output<Vec4>) {
    for (i, y) in y {
        *y += a * x[i];
    }
}

/// A square matrix, in tiles of 32 × 32.
#[kernel(block = (8, 32))]
pub fn transpose(input: &[Vec4], mut out: Output2d<Vec4>) {
    let (tile, width) = (shared![f32; 32 * 33], out.width());
    let (i, j) = (thread::thread_idx_x() as usize, thread::thread_idx_y() as usize);
    let (row, column) = (thread::block_idx_x() as usize * 32, thread::block_idx_y() as usize * 8);
    let values = input[(row + j) * width + column + i];
    for k in 0..4 {
        tile.set(j * 33 + 4 * i + k, values[k]);
    }
    thread::sync_threads();
    if let Some((_, out)) = out.own() {
        *out = Vec4::from_array(core::array::from_fn(|k| tile.get((4 * i + k) * 33 + j)));
    }
}

#[kernel]
pub fn stencil(input: &[f32], out: Output2d<f32>) {
    let (width, height) = (out.width(), out.height());
    for ((x, y), out) in out {
        if x > 0 && y > 0 && x < width - 1 && y < height - 1 {
            let i = y * width + x;
            *out = 0.2
                * (input[i] + input[i - 1] + input[i + 1] + input[i - width] + input[i + width]);
        }
    }
}

/// A matrix in compressed sparse rows, times `x`.
#[kernel]
pub fn spmv(starts: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: Output<f32>) {
    for (row, y) in y {
        let mut sum = 0.0;
        for k in starts[row] as usize..starts[row + 1] as usize {
            sum += values[k] * x[columns[k] as usize];
        }
        *y = sum;
    }
}
