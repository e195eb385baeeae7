#![no_std]

use core::ops::Mul;
use cuda_std::{
    Constant, DeviceData, GpuFloat, GridConstant,
    atomic::{AtomicF32, AtomicU32, Ordering::Relaxed},
    block, constant, grid,
    prelude::*,
    shared,
};

#[kernel]
pub fn vecadd(a: &[f32], b: &[f32], sum: Output<f32>) {
    for (i, sum) in sum {
        *sum = a[i] + b[i];
    }
}

#[kernel(max_threads = 256, min_blocks = 4)]
pub fn histogram(bytes: &[u8], bins: &[AtomicU32]) {
    let counts = shared![u32; 256];
    counts.fill(0);
    thread::sync_threads();
    for i in grid::stride(bytes.len()) {
        counts.as_atomics()[usize::from(bytes[i])].fetch_add(1, Relaxed);
    }
    thread::sync_threads();
    for bin in block::stride(256) {
        bins[bin].fetch_add(counts.get(bin), Relaxed);
    }
}

#[derive(Clone, Copy, DeviceData)]
pub struct Point {
    pub x: f32,
    pub y: f32,
}

#[kernel]
pub fn lengths(points: &[Point], total: &AtomicF32) {
    let own = grid::stride(points.len()).map(|i| GpuFloat::sqrt(points[i].x * points[i].x + points[i].y * points[i].y));
    let of_block = block::reduce(own.sum::<f32>(), |a, b| a + b);
    if block::thread_rank() == 0 {
        total.fetch_add(of_block, Relaxed);
    }
}

#[constant]
pub static PALETTE: Constant<[u8; 2]> = Constant::new([0; 2]);

#[kernel(block = (16, 16), max_registers = 64)]
pub fn paint(offsets: GridConstant<[u8; 2]>, picture: Output2d<u8>) {
    for ((x, y), cell) in picture {
        *cell = PALETTE[x % 2] + offsets[y % 2];
    }
}

#[kernel(instances(scale_f32<f32, 2>, scale_u8<u8, 4>))]
pub fn scale<T: Copy + Mul<Output = T> + From<u8>, const BY: u8>(values: Output<T>) {
    for (_, value) in values {
        *value = *value * T::from(BY);
    }
}

#[kernel]
pub unsafe fn poke(to: *mut u32) {
    unsafe { to.write(7) }
}
