//! Loops that the back end copies without their checks. Each must give the plain loop's sums and panics.

#![forbid(unsafe_code)]

use cuda_std::{block, prelude::*, shared};

#[kernel]
pub fn gather(starts: &[u32], places: &[u32], values: &[u32], sums: Output<u32>) {
    for (row, sum) in sums {
        let mut own = 0u32;
        for k in starts[row] as usize..starts[row + 1] as usize {
            own = own.rotate_left(1) ^ values[places[k] as usize];
        }
        *sum = own;
    }
}

/// Each thread reads the column that `columns` gives it, and adds up what its neighbour read.
#[kernel(block = 64)]
pub fn columns_in_step(columns: &[u32], values: &[u32], rows: usize, out: Output<u32>) {
    let (tile, rank) = (shared![u32; 64], block::thread_rank() as usize);
    let (column, mut sum) = (columns[rank] as usize, 0u32);
    for row in 0..rows {
        tile.set(rank, values[row * 64 + column]);
        thread::sync_threads();
        sum = sum.rotate_left(1) ^ tile.get(rank ^ 33);
        thread::sync_threads();
        if row + 1 == values.len() / 64 {
            break;
        }
    }
    crate::put(out, sum);
}

#[kernel]
pub fn neighbours(values: &[u32], at: usize, out: Output<u32>) {
    crate::put(out, values[at] ^ values[at + 2] ^ values[at.wrapping_sub(1)] ^ values[at + 1]);
}
