use super::{in_block, registers::*, stride::Stride};

/// Keeps a thread's number below 2⁶³. No memory has that many elements, so nothing is lost.
const MOST_BLOCKS: u64 = 1 << 52;

/// This block's number in the grid, counting along x, then y, then z.
#[inline(always)]
pub fn block_rank() -> u64 {
    let row = block_idx_z() * grid_dim_y() + block_idx_y();
    u64::from(row) * u64::from(grid_dim_x()) + u64::from(block_idx_x())
}

/// The number of blocks in the grid.
#[inline(always)]
pub fn block_count() -> u64 {
    u64::from(grid_dim_z() * grid_dim_y()) * u64::from(grid_dim_x())
}

/// This thread's number in the launch, block by block. Unlike [`thread::index`](crate::thread::index), it does not wrap.
#[inline(always)]
pub fn thread_rank() -> u64 {
    block_rank().min(MOST_BLOCKS) * u64::from(in_block::size()) + u64::from(in_block::thread_rank())
}

/// The number of threads in the launch.
#[inline(always)]
pub fn size() -> u64 {
    block_count().min(MOST_BLOCKS) * u64::from(in_block::size())
}

/// This thread's share of `0..length`: its [rank](thread_rank), and from there each [`size`]th number.
#[inline(always)]
pub fn stride(length: usize) -> Stride {
    Stride::new(thread_rank() as usize, size() as usize, length)
}
