//! Ordinary checked kernels, on which a panic's message must cost nothing. They share one signature: two
//! `n` × `n` inputs, and as many outputs.

#![forbid(unsafe_code)]

use cuda_std::{GpuFloat, block, prelude::*, shared};

#[kernel]
pub fn cost_add(a: &[f32], b: &[f32], out: Output2d<f32>) {
    let n = out.width();
    out.into_iter().for_each(|((x, y), out)| *out = a[y * n + x] + b[y * n + x]);
}

#[kernel]
pub fn cost_gather(a: &[f32], b: &[f32], out: Output2d<f32>) {
    let n = out.width();
    for ((x, y), out) in out {
        let row = &b[y * n..][..n];
        *out = *row.get((a[y * n + x] * 64.0) as usize).unwrap();
    }
}

#[kernel]
pub fn cost_stencil(a: &[f32], _: &[f32], out: Output2d<f32>) {
    let n = out.width();
    for ((x, y), out) in out {
        if (1..n - 1).contains(&x) && (1..n - 1).contains(&y) {
            let i = y * n + x;
            *out = a[i - 1] + a[i + 1] + a[i - n] + a[i + n] - 4.0 * a[i];
        }
    }
}

#[kernel]
pub fn cost_product(a: &[f32], b: &[f32], out: Output2d<f32>) {
    let n = out.width();
    for ((x, y), out) in out {
        *out = (0..n).map(|k| a[y * n + k] * b[k * n + x]).sum();
    }
}

#[kernel(block = (16, 16))]
pub fn cost_tiled_product(a: &[f32], b: &[f32], mut out: Output2d<f32>) {
    let (left, right, n) = (shared![f32; 256], shared![f32; 256], out.width());
    let rank = block::thread_rank() as usize;
    let (i, j, mut sum) = (rank % 16, rank / 16, 0.0);
    let Some(((x, y), out)) = out.own() else { return };
    for start in (0..n).step_by(16) {
        left.set(rank, a[y * n + start + i]);
        right.set(rank, b[(start + j) * n + x]);
        thread::sync_threads();
        for k in 0..16 {
            sum += left.get(j * 16 + k) * right.get(k * 16 + i);
        }
        thread::sync_threads();
    }
    *out = sum;
}

#[kernel]
pub fn cost_asserting(a: &[f32], b: &[f32], out: Output2d<f32>) {
    let n = out.width();
    assert_eq!(a.len(), b.len(), "the inputs differ in length");
    for ((x, y), out) in out {
        let level = u8::try_from((a[y * n + x] * 200.0) as u32).expect("a level");
        assert!(level < 250, "level {level} at ({x}, {y})");
        *out = f32::from(level) * b[y * n + x];
    }
}

#[kernel]
pub fn cost_asserting_floats(a: &[f32], b: &[f32], out: Output2d<f32>) {
    let n = out.width();
    for ((x, y), out) in out {
        let value = a[y * n + x];
        assert!(value >= 0.0, "{value} has no square root");
        *out = GpuFloat::sqrt(value) * b[y * n + x];
    }
}
