//! Copies from global to shared memory that go on while the thread does. They need sm_80.
//!
//! A thread starts some copies, [`commit`]s them as a group, and later [`wait`]s. Other threads see the
//! data after a barrier that follows the wait.

use crate::{mbarrier::Mbarrier, ptx::shared_address};

/// Starts copying one `T` of 4, 8 or 16 bytes.
///
/// # Safety
/// `to` is in shared memory and `from` in global memory, both valid and aligned to the size of `T`. Until
/// the copy has been waited for, nothing uses `to` or writes `from`.
#[inline(always)]
pub unsafe fn copy<T>(to: *mut T, from: *const T) {
    // SAFETY: as the caller promises.
    unsafe { copy_or_zero(to, from, size_of::<T>() as u32) }
}

/// Like [`copy`], but reads only the first `bytes` and writes zeros for the rest, as at a matrix's edge.
///
/// # Safety
/// As for that, with `from` valid for `bytes`, which is at most the size of `T`.
#[inline(always)]
pub unsafe fn copy_or_zero<T>(to: *mut T, from: *const T, bytes: u32) {
    const { assert!(matches!(size_of::<T>(), 4 | 8 | 16), "`cp.async` copies 4, 8 or 16 bytes") };
    let to = shared_address(to);
    macro_rules! cached {
        ($level:literal) => {
            // SAFETY: as the caller promises.
            unsafe {
                asm!(
                    concat!("cp.async.", $level, ".shared.global [{}], [{}], {}, {};"),
                    in(reg32) to, in(reg64) from, const size_of::<T>(), in(reg32) bytes,
                )
            }
        };
    }
    // Only the widest copy can go past the first-level cache.
    if const { size_of::<T>() == 16 } { cached!("cg") } else { cached!("ca") }
}

/// Makes a group of the copies that this thread has started since its last one.
#[inline(always)]
pub fn commit() {
    // SAFETY: it only keeps count.
    unsafe { asm!("cp.async.commit_group;") }
}

/// Waits until at most the latest `PENDING` of this thread's groups are unfinished.
#[inline(always)]
pub fn wait<const PENDING: u32>() {
    // SAFETY: it only waits.
    unsafe { asm!("cp.async.wait_group {};", const PENDING) }
}

/// Waits for all of this thread's copies, committed or not.
#[inline(always)]
pub fn wait_all() {
    // SAFETY: it only waits.
    unsafe { asm!("cp.async.wait_all;") }
}

/// Arrives at `barrier` once the copies that this thread has started are finished. That is one of the
/// arrivals that the barrier expects.
#[inline(always)]
pub fn arrive_when_done(barrier: Mbarrier) {
    // SAFETY: an `Mbarrier` is initialised.
    unsafe { asm!("cp.async.mbarrier.arrive.noinc.shared.b64 [{}];", in(reg32) barrier.address()) }
}
