//! The up to 32 threads, or lanes, that run in step and can exchange registers.
//!
//! [`reduce`], the scans and [`broadcast`] are safe, and are for the whole warp. The functions that
//! take a `mask`, with a bit for each lane that takes part, are `unsafe` for one reason: this lane must
//! be in the mask, and all the lanes in it that have not ended must make the same call with the same
//! mask.

pub use crate::lanes::{WARP_SIZE, activemask, lane_id, shuffle::*, sync_warp, vote::*};

use crate::{
    convergence::{apply, call, meet_warp},
    lanes::{all_lanes, first, lane_count, shuffle::exchange},
    position::{in_block, stride::Stride},
    ptx::unroll,
};

/// This warp's number in its block. The compiler knows that a branch on it keeps the lanes together.
#[inline(always)]
pub fn rank() -> u32 {
    let rank = in_block::thread_rank() / WARP_SIZE;
    on_gpu!({
        unsafe extern "C" {
            #[link_name = warpkiln_abi::symbol!(WARP_UNIFORM)]
            safe fn mark(value: u32) -> u32;
        }
        mark(rank)
    }, else rank)
}

/// This lane's share of `0..length`, when its warp goes through all of it.
#[inline(always)]
pub fn stride(length: usize) -> Stride {
    Stride::new((in_block::thread_rank() % WARP_SIZE) as usize, lane_count() as usize, length)
}

/// All the lanes' values combined, in every lane.
///
/// The operator must be associative. It need not be commutative: values are combined in the lanes' order.
///
/// # Panics
/// If a lane of the warp has ended or is at another call. Every lane must make this call.
#[inline(always)]
#[track_caller]
pub fn reduce<T: Copy + Send + 'static>(value: T, operator: impl Fn(T, T) -> T) -> T {
    expect_all_lanes::<(call::Reduce, T)>();
    // SAFETY: all lanes are here.
    unsafe { from_lane(scan(value, lane_count(), &operator), lane_count() - 1) }
}

/// The values of the lanes up to this one, combined as in [`reduce`].
#[inline(always)]
#[track_caller]
pub fn inclusive_scan<T: Copy + Send + 'static>(value: T, operator: impl Fn(T, T) -> T) -> T {
    expect_all_lanes::<(call::InclusiveScan, T)>();
    // SAFETY: all lanes are here.
    unsafe { scan(value, lane_count(), &operator) }
}

/// `initial` and the values of the lanes before this one, combined as in [`reduce`].
#[inline(always)]
#[track_caller]
pub fn exclusive_scan<T: Copy + Send + 'static>(
    value: T,
    initial: T,
    operator: impl Fn(T, T) -> T,
) -> T {
    expect_all_lanes::<(call::ExclusiveScan, T)>();
    // SAFETY: all lanes are here.
    let previous = unsafe { previous(scan(value, lane_count(), &operator)) };
    previous.map_or(initial, |previous| apply(&operator, initial, previous))
}

/// The value that `lane` passed. Each lane may ask for a different one.
///
/// # Panics
/// If the warp has no such lane, or if one has ended or is at another call. Every lane must make this call.
#[inline(always)]
#[track_caller]
pub fn broadcast<T: Copy + Send + 'static>(value: T, lane: u32) -> T {
    assert!(lane < lane_count(), "this warp has no such lane");
    expect_all_lanes::<(call::Broadcast, T)>();
    // SAFETY: all lanes are here, that one too.
    unsafe { from_lane(value, lane) }
}

/// A lane that has ended, or is at another call, would hand over any bits at all, which need not be a `T`.
#[inline(always)]
#[track_caller]
fn expect_all_lanes<Call: 'static>() {
    if meet_warp::<Call>() {
        return;
    }
    let mask = all_lanes();
    // SAFETY: this lane is in the mask, and the vote waits for the others that still run.
    let present = unsafe { warp_vote_ballot(mask, true) };
    assert!(
        present == mask,
        "every lane of the warp must make this call, but some have returned; let those pass a neutral value"
    );
}

/// # Safety
/// Exactly the first `lanes` lanes make this call.
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub(crate) unsafe fn scan<T: Copy>(value: T, lanes: u32, operator: &impl Fn(T, T) -> T) -> T {
    // SAFETY: as the caller promises.
    unsafe { scan_first(value, lanes, WARP_SIZE, operator) }
}

/// Lanes from `count` on keep their values, which the operator never sees.
///
/// # Safety
/// As for [`scan`].
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub(crate) unsafe fn scan_first<T: Copy>(
    mut value: T,
    lanes: u32,
    count: u32,
    operator: &impl Fn(T, T) -> T,
) -> T {
    for step in 0..WARP_SIZE.ilog2() {
        unroll(0);
        // SAFETY: the source is an earlier lane or else this one, and so takes part.
        let (earlier, exists) =
            unsafe { exchange(WarpShuffleMode::Up, first(lanes), value, 1 << step, WARP_SIZE) };
        if exists && in_block::thread_rank() % WARP_SIZE < count {
            value = apply(operator, earlier, value);
        }
    }
    value
}

/// The value of the lane before this one.
///
/// # Safety
/// All lanes make this call.
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub(crate) unsafe fn previous<T: Copy>(value: T) -> Option<T> {
    // SAFETY: the source is the lane before or else this one, and so takes part.
    let (value, exists) =
        unsafe { exchange(WarpShuffleMode::Up, all_lanes(), value, 1, WARP_SIZE) };
    exists.then_some(value)
}

/// # Safety
/// All lanes make this call, and `lane` is one of them.
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub(crate) unsafe fn from_lane<T: Copy>(value: T, lane: u32) -> T {
    // SAFETY: as the caller promises.
    unsafe { exchange(WarpShuffleMode::Idx, all_lanes(), value, lane, WARP_SIZE) }.0
}
