//! All the threads of a launch.

pub use crate::position::{
    in_grid::{block_count, block_rank, size, stride, thread_rank},
    stride::Stride,
};

use crate::{
    atomic::{AtomicU32, Ordering},
    convergence::{Barrier, call},
    position::in_block,
};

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
            crate::executor::current().is_cooperative(),
            "`grid::sync` needs a cooperative launch"
        );
        crate::executor::current().barrier(
            crate::executor::Group::Grid,
            crate::executor::Site::of::<call::GridBarrier>(),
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
    if in_block::thread_rank() == 0 {
        // The shares add up to `PHASE`, so the last to arrive flips that bit and restores the others.
        let share = if block_rank() == 0 { PHASE - (block_count() as u32 - 1) } else { 1 };
        let before = counter.fetch_add(share, Ordering::Release);
        while (counter.load(Ordering::Acquire) ^ before) & PHASE == 0 {}
    }
    barrier.wait();
}
