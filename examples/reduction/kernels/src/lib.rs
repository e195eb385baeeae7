#![no_std]
#![forbid(unsafe_code)]

use cuda_std::{
    atomic::{AtomicF32, AtomicI64, Ordering::Relaxed},
    block, grid, kernel,
};

#[derive(Clone, Copy)]
struct Summary {
    /// Of the whole parts, which unlike a sum of floats is the same in any order.
    sum: i64,
    least: f32,
    greatest: f32,
}

impl Summary {
    const EMPTY: Self = Self { sum: 0, least: f32::INFINITY, greatest: f32::NEG_INFINITY };

    fn of(value: f32) -> Self {
        Self { sum: value as i64, least: value, greatest: value }
    }

    fn merge(self, other: Self) -> Self {
        Self {
            sum: self.sum + other.sum,
            least: self.least.min(other.least),
            greatest: self.greatest.max(other.greatest),
        }
    }
}

/// Reduces in three steps: within each thread, across each block, and by atomics across the grid.
#[kernel]
pub fn summarise(values: &[f32], sum: &AtomicI64, [least, greatest]: &[AtomicF32; 2]) {
    let own = grid::stride(values.len()).map(|i| Summary::of(values[i]));
    let of_block = block::reduce(own.fold(Summary::EMPTY, Summary::merge), Summary::merge);
    if block::thread_rank() == 0 {
        sum.fetch_add(of_block.sum, Relaxed);
        least.fetch_min(of_block.least, Relaxed);
        greatest.fetch_max(of_block.greatest, Relaxed);
    }
}
