//! All the threads of a launch.

use crate::{
    atomic::{AtomicU32, Ordering},
    block,
    convergence::{Barrier, call},
    thread,
};

/// Keeps a thread's number below 2⁶³. No memory has that many elements, so nothing is lost.
const MOST_BLOCKS: u64 = 1 << 52;

/// This block's number in the grid, counting along x, then y, then z.
#[inline(always)]
pub fn block_rank() -> u64 {
    let row = thread::block_idx_z() * thread::grid_dim_y() + thread::block_idx_y();
    u64::from(row) * u64::from(thread::grid_dim_x()) + u64::from(thread::block_idx_x())
}

/// The number of blocks in the grid.
#[inline(always)]
pub fn block_count() -> u64 {
    u64::from(thread::grid_dim_z() * thread::grid_dim_y()) * u64::from(thread::grid_dim_x())
}

/// This thread's number in the launch, block by block. Unlike [`thread::index`], it does not wrap.
#[inline(always)]
pub fn thread_rank() -> u64 {
    block_rank().min(MOST_BLOCKS) * u64::from(block::size()) + u64::from(block::thread_rank())
}

/// The number of threads in the launch.
#[inline(always)]
pub fn size() -> u64 {
    block_count().min(MOST_BLOCKS) * u64::from(block::size())
}

/// This thread's share of `0..length`: its [rank](thread_rank), and from there each [`size`]th number.
#[inline(always)]
pub fn stride(length: usize) -> Stride {
    Stride::new(thread_rank() as usize, size() as usize, length)
}

/// Evenly spaced indices, from [`stride`] or [`block::stride`].
#[derive(Clone)]
pub struct Stride {
    /// The index given last. Keeping the next one would take a loop's body two more registers.
    last: usize,
    step: usize,
    /// Small enough that one step past it does not wrap.
    end: usize,
}

impl Stride {
    #[inline(always)]
    pub(crate) fn new(first: usize, step: usize, end: usize) -> Self {
        Self { last: first.wrapping_sub(step), step, end: end.min(isize::MAX as usize) }
    }
}

impl Iterator for Stride {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        self.last = Some(self.last.wrapping_add(self.step)).filter(|&index| index < self.end)?;
        Some(self.last)
    }
}

/// Waits until every thread of the launch has reached this call. Afterwards each sees what the others
/// wrote before it.
///
/// # Panics
/// Unless the launch is cooperative, as with `warpkiln::Launch::cooperative`. Only then do all blocks
/// run at once. Also if a thread of this block has ended.
#[inline(always)]
#[track_caller]
pub fn sync() {
    const PHASE: u32 = 1 << 31;
    #[cfg(not(target_os = "cuda"))]
    {
        assert!(
            crate::cpu::position().shape.is_cooperative,
            "`grid::sync` needs a cooperative launch"
        );
        crate::cpu::barrier(
            crate::cpu::Group::Grid,
            crate::cpu::Site::of::<call::GridBarrier>(),
            false,
        );
        return;
    }
    // For a cooperative launch the driver leaves an address here: of a size, and then a counter.
    let workspace =
        u64::from(special_register!("envreg1")) << 32 | u64::from(special_register!("envreg2"));
    assert!(workspace != 0, "`grid::sync` needs a cooperative launch");
    // SAFETY: the driver keeps the workspace for this launch, and all threads use the counter atomically.
    let counter = unsafe {
        AtomicU32::from_ptr(core::ptr::with_exposed_provenance_mut(workspace as usize + 4))
    };
    let barrier = Barrier::of::<call::GridBarrier>();
    barrier.wait_for_all();
    if block::thread_rank() == 0 {
        // The shares add up to `PHASE`, so the last to arrive flips that bit and restores the others.
        let share = if block_rank() == 0 { PHASE - (block_count() as u32 - 1) } else { 1 };
        let before = counter.fetch_add(share, Ordering::Release);
        while (counter.load(Ordering::Acquire) ^ before) & PHASE == 0 {}
    }
    barrier.wait();
}
