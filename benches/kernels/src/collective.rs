//! Kernels in which a block's threads work together.

use cuda_std::{
    all::*,
    glam::{UVec4, Vec4},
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
pub fn scan_totals(values: &[UVec4], totals: BlockValues<u32>) {
    let total = block::reduce(values[thread::index_1d() as usize].element_sum(), |a, b| a + b);
    if let Some((_, own)) = totals.own().filter(|_| block::thread_rank() == 0) {
        own.set(total);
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

#[kernel(block = 256)]
pub fn softmax(input: Input2d<f32>, out: BlockRows<f32>) {
    for (y, out) in out {
        let row = input.row(y);
        let largest = block::stride(row.len()).map(|x| row[x]).fold(f32::MIN, f32::max);
        let largest = block::reduce(largest, f32::max);
        let sum: f32 = block::stride(row.len()).map(|x| (row[x] - largest).exp()).sum();
        let scale = 1.0 / block::reduce(sum, |a, b| a + b);
        for (x, out) in out {
            *out = (row[x] - largest).exp() * scale;
        }
    }
}
