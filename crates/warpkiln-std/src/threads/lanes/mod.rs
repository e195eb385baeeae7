//! The instructions that work across a warp's lanes. `warp` exports them beside its safe calls.

pub mod shuffle;
pub mod vote;

use crate::position::in_block;

/// The number of lanes in a whole warp.
pub const WARP_SIZE: u32 = 32;

/// This thread's number in its warp, from 0 to 31.
#[inline(always)]
pub fn lane_id() -> u32 {
    known_register!("laneid")
}

/// The lanes that happen to run this call together, which may be fewer than those that reach it. On the
/// CPU each lane runs alone.
#[inline(always)]
pub fn activemask() -> u32 {
    on_gpu!({
        let mask;
        // SAFETY: it only writes its result.
        unsafe { asm!("activemask.b32 {};", out(reg32) mask, options(nomem, nostack)) };
        mask
    }, else 1 << lane_id())
}

/// Waits for the lanes in `mask`. Afterwards each sees what the others wrote before it.
///
/// # Safety
/// See [the module](crate::warp).
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub unsafe fn sync_warp(mask: u32) {
    // SAFETY: the caller answers for the mask.
    on_gpu!(unsafe { asm!("bar.warp.sync {};", in(reg32) mask) }, else {
        lanes_where(mask, 0, |_| true);
        crate::executor::current().sync_warp();
    })
}

/// On the CPU: a bit for each lane of `mask` whose value passes the test.
#[cfg(not(target_os = "cuda"))]
#[track_caller]
fn lanes_where(mask: u32, value: u64, test: impl Fn(u64) -> bool) -> u32 {
    let values =
        crate::executor::current().gather(mask, core::mem::MaybeUninit::new(value)).into_iter();
    values
        .zip(0..)
        .map(|(value, lane)| {
            // SAFETY: the lanes make the same call, so each brought a whole number.
            u32::from(value.is_some_and(|value| test(unsafe { value.assume_init() }))) << lane
        })
        .sum()
}

#[inline(always)]
pub(crate) fn warp_count() -> u32 {
    in_block::size().div_ceil(WARP_SIZE)
}

/// The last warp of a block may have fewer than 32 lanes.
#[inline(always)]
pub(crate) fn lane_count() -> u32 {
    WARP_SIZE.min(in_block::size() - in_block::thread_rank() / WARP_SIZE * WARP_SIZE)
}

#[inline(always)]
pub(crate) fn first(lanes: u32) -> u32 {
    u32::MAX >> (WARP_SIZE - lanes)
}

#[inline(always)]
pub(crate) fn all_lanes() -> u32 {
    first(lane_count())
}
