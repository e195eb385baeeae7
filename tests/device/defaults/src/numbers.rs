//! Arithmetic that a GPU would sooner do another way.

use cuda_std::{
    GpuFloat,
    atomic::{AtomicF32, Ordering::Relaxed},
    prelude::*,
};

pub fn floats_of(a: f32, b: f32) -> [f32; 8] {
    let wide = f64::from(a) * 100.0;
    [
        GpuFloat::sqrt(a * a - b * b),
        GpuFloat::mul_add(a, a, -(b * b)),
        libm::jnf(-2, a),
        libm::sinf(a * 100.0),
        libm::powf(a, 2.5),
        libm::fmaf(a, b, 0.25),
        libm::sqrtf(a),
        (libm::exp(wide).to_bits() % 1000) as f32,
    ]
}

#[kernel]
pub fn floats(a: &[f32], b: &[f32], out: Output<[f32; 8]>) {
    out.into_iter().for_each(|(i, out)| *out = floats_of(a[i], b[i]));
}

#[kernel(fma)]
pub fn fused(a: &[f32], b: &[f32], out: Output<f32>) {
    out.into_iter().for_each(|(i, out)| *out = a[i] * a[i] - b[i]);
}

pub fn zeros_of(x: i16) -> u32 {
    (x as f32 as u16).trailing_zeros()
}

#[kernel]
pub fn zeros(x: &[i16], out: Output<u32>) {
    out.into_iter().for_each(|(i, out)| *out = zeros_of(x[i]));
}

#[kernel]
pub fn add_each(addend: f32, total: &AtomicF32) {
    total.fetch_add(addend, Relaxed);
}

/// Two thirds of the threads each add to one of the totals, and keep what was there before.
#[kernel]
pub fn add_in_turn(addend: f32, totals: &[AtomicF32], before: Output<f32>) {
    for (i, before) in before {
        if i % 3 != 0 {
            *before = totals[i % totals.len()].fetch_add(addend, Relaxed);
        }
    }
}
