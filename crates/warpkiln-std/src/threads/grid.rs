//! All the threads of a launch.

pub use crate::position::{
    in_grid::{block_count, block_rank, size, stride, thread_rank},
    stride::Stride,
};

/// Waits until every thread of the launch has reached this call. Afterwards each sees what the others
/// wrote before it.
///
/// # Panics
/// Unless the launch is cooperative, as with `warpkiln::Launch::cooperative`. Only then do all blocks
/// run at once. Also if a thread has ended, or waits at another barrier.
#[inline(always)]
#[track_caller]
pub fn sync() {
    on_gpu!(gpu::sync(), else {
        use crate::executor::{self, Group, Site};
        assert!(executor::current().is_cooperative(), "`grid::sync` needs a cooperative launch");
        executor::current().barrier(Group::Grid, Site::of::<crate::convergence::call::GridBarrier>(), false);
    })
}

#[cfg(target_os = "cuda")]
mod gpu {
    use super::{block_count, block_rank};
    use crate::{
        atomic::{AtomicU32, Ordering},
        convergence::Barrier,
        position::in_block,
        ptx::unroll,
    };

    /// The counter's high half counts the blocks that have arrived. In its low half they can add up numbers.
    const ARRIVAL: u32 = 1 << 16;
    const PHASE: u32 = 1 << 31;

    #[inline(always)]
    #[track_caller]
    pub fn sync() {
        let Some(counter) = counter() else { panic!("`grid::sync` needs a cooperative launch") };
        let (barrier, plan) = Barrier::of_grid();
        barrier.wait_for_all();
        if in_block::thread_rank() == 0 {
            match plan.grid_bits {
                0 => _ = wait(counter, 0),
                bits => assert!(
                    all_have(counter, plan.number, bits),
                    "every block must reach this `grid::sync`, but one has ended or waits at another"
                ),
            }
        }
        barrier.wait();
    }

    /// For a cooperative launch the driver leaves an address here: of a size, and then a counter.
    #[inline(always)]
    fn counter() -> Option<&'static AtomicU32> {
        let workspace =
            u64::from(special_register!("envreg1")) << 32 | u64::from(special_register!("envreg2"));
        // SAFETY: the driver keeps the workspace for this launch, and all threads use the counter atomically.
        (workspace != 0).then(|| unsafe {
            AtomicU32::from_ptr(core::ptr::with_exposed_provenance_mut(workspace as usize + 4))
        })
    }

    /// The shares add up to `PHASE`, so the last to arrive flips that bit and restores the others.
    #[inline(always)]
    fn arrive(counter: &AtomicU32, number: u32) -> u32 {
        let others = (block_count() as u32 - 1) * ARRIVAL;
        let share = if block_rank() == 0 { PHASE - others } else { ARRIVAL };
        counter.fetch_add(share + number, Ordering::Release)
    }

    /// Returns the sum of the blocks' numbers.
    #[inline(always)]
    fn wait(counter: &AtomicU32, number: u32) -> u32 {
        let before = arrive(counter, number);
        loop {
            let now = counter.load(Ordering::Acquire);
            if (now ^ before) & PHASE != 0 {
                return now % ARRIVAL;
            }
        }
    }

    /// Compares the blocks' numbers a digit at a time. If they differ, the sum is wrong for the greatest.
    #[inline(never)]
    fn all_have(counter: &AtomicU32, mut number: u32, bits: u8) -> bool {
        let blocks = block_count() as u32;
        let (base, mut largest) = (((ARRIVAL - 1) / blocks).max(2), u32::MAX >> (32 - bits));
        while largest != 0 {
            unroll(1);
            // A block that has ended brings 0.
            let digit = number % base + 1;
            if wait(counter, digit) != digit * blocks {
                return false;
            }
            // Nobody takes a digit back until all have seen the sum.
            wait(counter, 0);
            counter.fetch_sub(digit, Ordering::Relaxed);
            (number, largest) = (number / base, largest / base);
        }
        true
    }

    /// Each thread's last step, where blocks are compared. It lets those that wait see that this block never comes.
    #[unsafe(export_name = warpkiln_abi::symbol!(GRID_LEAVE))]
    fn leave() {
        if let Some(counter) = counter().filter(|_| in_block::thread_rank() == 0) {
            arrive(counter, 0);
        }
    }
}
