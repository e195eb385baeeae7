//! Kernels in which a block's threads work together.

use cuda_std::{
    GpuFloat,
    atomic::{AtomicF32, AtomicU32, Ordering::Relaxed},
    block,
    glam::{UVec4, Vec4},
    grid,
    prelude::*,
    shared,
};

#[kernel(block = 256)]
pub fn reduction(values: &[Vec4], total: &AtomicF32) {
    let own = grid::stride(values.len()).map(|i| values[i].element_sum()).sum();
    let of_block = block::reduce(own, |a, b| a + b);
    if block::thread_rank() == 0 {
        total.fetch_add(of_block, Relaxed);
    }
}

/// The scan's first step: each block's total.
#[kernel(block = 256)]
pub fn scan_totals(values: &[UVec4], totals: &[AtomicU32]) {
    let total = block::reduce(values[thread::index_1d() as usize].element_sum(), |a, b| a + b);
    if block::thread_rank() == 0 {
        totals[thread::block_idx_x() as usize].store(total, Relaxed);
    }
}

/// Its second, in one block: the sum of the totals before each.
#[kernel(block = 1024)]
pub fn scan_offsets(totals: &[u32], offsets: Output<u32>) {
    let mut carried = 0;
    for (i, offset) in offsets {
        *offset = block::exclusive_scan(totals[i], carried, |a, b| a + b);
        carried += block::reduce(totals[i], |a, b| a + b);
    }
}

/// Its last: the sum of the values up to each.
#[kernel(block = 256)]
pub fn scan(values: &[UVec4], offsets: &[u32], mut sums: Output<UVec4>) {
    let Some((i, sums)) = sums.own() else { return };
    let (UVec4 { x, y, z, w }, offset) = (values[i], offsets[thread::block_idx_x() as usize]);
    let own = UVec4::new(x, x + y, x + y + z, x + y + z + w);
    *sums = own + block::exclusive_scan(own.w, offset, |a, b| a + b);
}

/// Counts the bytes of each value.
#[kernel(block = 256)]
pub fn histogram(words: &[u32], counts: &[AtomicU32]) {
    let (own, rank) = (shared![u32; 256], block::thread_rank() as usize);
    own.set(rank, 0);
    thread::sync_threads();
    for i in grid::stride(words.len()) {
        for byte in words[i].to_le_bytes() {
            own.as_atomics()[byte as usize].fetch_add(1, Relaxed);
        }
    }
    thread::sync_threads();
    counts[rank].fetch_add(own.get(rank), Relaxed);
}

/// Each block has one row.
#[kernel(block = 256)]
pub fn softmax(input: &[f32], out: Output2d<f32>) {
    let width = out.width();
    let row = &input[thread::block_idx_y() as usize * width..][..width];
    let largest = block::stride(width).map(|x| row[x]).fold(f32::MIN, f32::max);
    let largest = block::reduce(largest, f32::max);
    let sum: f32 = block::stride(width).map(|x| GpuFloat::exp(row[x] - largest)).sum();
    let scale = 1.0 / block::reduce(sum, |a, b| a + b);
    for ((x, _), out) in out {
        *out = GpuFloat::exp(row[x] - largest) * scale;
    }
}
