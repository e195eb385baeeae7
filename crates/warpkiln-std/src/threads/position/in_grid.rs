use super::{in_block, registers::*, stride::Stride};
use crate::ptx::usually;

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
    let before = block_rank().min(MOST_BLOCKS) * u64::from(in_block::size());
    usually(before + u64::from(in_block::thread_rank()), low_x().into(), is_short_line())
}

/// The number of threads in the launch.
#[inline(always)]
pub fn size() -> u64 {
    let all = block_count().min(MOST_BLOCKS) * u64::from(in_block::size());
    usually(all, grid_dim_x().wrapping_mul(block_dim_x()).into(), is_short_line())
}

/// The number of threads along x.
#[inline(always)]
pub(crate) fn width() -> u64 {
    u64::from(grid_dim_x()) * u64::from(block_dim_x())
}

/// Whether there are at most 2³¹ of them, since a block has at most 1,024.
#[inline(always)]
pub(crate) fn is_narrow() -> bool {
    grid_dim_x() <= 1 << 21
}

/// The low half of this thread's position along x.
#[inline(always)]
pub(crate) fn low_x() -> u32 {
    block_idx_x().wrapping_mul(block_dim_x()).wrapping_add(thread_idx_x())
}

#[inline(always)]
fn is_short_line() -> bool {
    (block_dim_y() | block_dim_z() | grid_dim_y() | grid_dim_z() == 1) & is_narrow()
}

/// This thread's share of `0..length`: its [rank](thread_rank), and from there each [`size`]th number.
#[inline(always)]
pub fn stride(length: usize) -> Stride {
    Stride::new(thread_rank() as usize, size() as usize, length)
}

/// The same, for a loop that in the usual launch has at most one iteration.
#[inline(always)]
pub(crate) fn share(length: usize) -> Stride {
    stride(length).usually_once(size() >= length as u64)
}
