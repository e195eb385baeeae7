use super::{registers::*, stride::Stride};

/// This thread's number in its block, counting along x, then y, then z. Warps are cut from that order.
#[inline(always)]
pub fn thread_rank() -> u32 {
    (thread_idx_z() * block_dim_y() + thread_idx_y()) * block_dim_x() + thread_idx_x()
}

/// The number of threads in a block.
#[inline(always)]
pub fn size() -> u32 {
    block_dim_x() * block_dim_y() * block_dim_z()
}

/// This thread's share of `0..length`, when its block goes through all of it.
#[inline(always)]
pub fn stride(length: usize) -> Stride {
    Stride::new(thread_rank() as usize, size() as usize, length)
}
