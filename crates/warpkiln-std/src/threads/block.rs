//! The threads of one block, of any size and shape, working together.
//!
//! Every thread of the block must make the same call, so a thread with no data of its own passes a
//! neutral value and does not return early. If one has returned or is at another call, the launch fails.
//!
//! An operator must be associative. It need not be commutative: values are combined in the order of
//! [`thread_rank`], and grouped the same way in every run.

pub use crate::position::in_block::*;

use crate::{
    convergence::{Barrier, apply, call},
    lanes::{WARP_SIZE, lane_count, warp_count},
    shared, warp,
};

/// Each thread combines the totals of so few warps by itself, sooner than its warp could by shuffles.
const FEW_WARPS: u32 = 8;

/// All the threads' values combined, in every thread.
///
/// ```
/// # use cuda_std::{atomic::{AtomicF32, Ordering}, block, grid, kernel};
/// #[kernel]
/// pub fn sum(values: &[f32], total: &AtomicF32) {
///     let own = grid::stride(values.len()).map(|i| values[i]).sum();
///     let of_block = block::reduce(own, |a, b| a + b);
///     if block::thread_rank() == 0 {
///         total.fetch_add(of_block, Ordering::Relaxed);
///     }
/// }
/// ```
#[inline(always)]
#[track_caller]
pub fn reduce<T: Copy + Send + 'static>(value: T, operator: impl Fn(T, T) -> T) -> T {
    scan_warps::<call::Reduce, T, _>(value, warp_count(), &operator).1
}

/// The values of the threads up to this one, combined.
#[inline(always)]
#[track_caller]
pub fn inclusive_scan<T: Copy + Send + 'static>(value: T, operator: impl Fn(T, T) -> T) -> T {
    let warp = thread_rank() / WARP_SIZE;
    let (in_warp, earlier) = scan_warps::<call::InclusiveScan, T, _>(value, warp, &operator);
    if warp == 0 { in_warp } else { apply(&operator, earlier, in_warp) }
}

/// `initial` and the values of the threads before this one, combined.
#[inline(always)]
#[track_caller]
pub fn exclusive_scan<T: Copy + Send + 'static>(
    value: T,
    initial: T,
    operator: impl Fn(T, T) -> T,
) -> T {
    let warp = thread_rank() / WARP_SIZE;
    let (in_warp, earlier) = scan_warps::<call::ExclusiveScan, T, _>(value, warp, &operator);
    let before_warp = if warp == 0 { initial } else { apply(&operator, initial, earlier) };
    // SAFETY: `scan_warps` saw that all threads are here.
    let previous = unsafe { warp::previous(in_warp) };
    previous.map_or(before_warp, |previous| apply(&operator, before_warp, previous))
}

/// Returns the inclusive scan within this warp, and the total of the first `warps` warps. For no warps
/// that is some other valid value. All lanes of a warp ask for the same number.
#[inline(always)]
#[track_caller]
fn scan_warps<Call, T: Copy, F: Fn(T, T) -> T>(value: T, warps: u32, operator: &F) -> (T, T) {
    // Calls with one type share their totals, and the back end goes by that.
    let totals = shared::allocate::<T, { WARP_SIZE as usize }, 1, (Call, T, F)>();
    let barrier = Barrier::of::<(Call, T, F)>();
    let (warp, lane, last) =
        (thread_rank() / WARP_SIZE, thread_rank() % WARP_SIZE, warps.max(1) - 1);
    barrier.prepare_to_write();
    // SAFETY: all threads are here. A block has at most 32 warps. A total has one writer, and a barrier
    // before its readers.
    unsafe {
        let in_warp = warp::scan(value, lane_count(), operator);
        if lane + 1 == lane_count() {
            totals.add(warp as usize).write(in_warp);
        }
        barrier.wait();
        let total_of = |warp: u32| totals.add(warp as usize).read();
        if warp_count() > FEW_WARPS && size().is_multiple_of(WARP_SIZE) {
            let scanned = warp::scan_first(total_of(lane.min(last)), WARP_SIZE, last + 1, operator);
            return (in_warp, warp::from_lane(scanned, last));
        }
        let mut total = total_of(0);
        for warp in 1..warp_count() {
            let own = total_of(warp);
            if warp <= last {
                total = apply(operator, total, own);
            }
        }
        (in_warp, total)
    }
}
