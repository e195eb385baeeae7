//! Decoupled look-back: how a tile learns the total of all earlier tiles, in the same pass that reads them.
//!
//! It has two levels. Each tile publishes its own total, and reads those of the earlier tiles in its *group* of 32. A
//! group's last tile publishes the group's total, and later the total of all groups so far. A tile finds the nearest of
//! those, and adds the later groups' totals to it from the left.
//!
//! So a look-back covers 1,024 tiles in one round trip, and the grouping never depends on timing: floats come out the
//! same in every run.
//!
//! A block waits only for blocks of lower index, which a GPU starts first. A panic ends the whole launch, the blocks
//! that wait included.

use super::{
    lanes::{Words, ballot, from_lane, lane, reduce_lanes, scan_lanes},
    target::zeros,
    tuning::{POLL_NANOSECONDS, WARPS, larger},
};
use crate::{Buffer, Device, Result};
use cuda_std::{
    atomic::{AtomicU64, Ordering::Relaxed},
    device, shared, thread, warp,
};
use std::{marker::PhantomData, mem::MaybeUninit};

const GROUP: u32 = 32;

const EMPTY: u32 = 0;
const OWN_TOTAL: u32 = 1;
const RUNNING_TOTAL: u32 = 2;

/// A published value. Each 64-bit word has the state beside 32 bits of it, so no fence is needed for any size.
struct Status<T>(*mut u64, PhantomData<T>);

impl<T: Copy> Status<T> {
    const WORDS: usize = larger(Words::<T>::COUNT, 1);

    #[inline(always)]
    fn at(statuses: *mut u64, index: u32) -> Self {
        Self(statuses.wrapping_add(index as usize * Self::WORDS), PhantomData)
    }

    #[device]
    #[inline(always)]
    unsafe fn publish(&self, state: u32, value: T) {
        let words = Words::new(MaybeUninit::new(value));
        #[unroll]
        for index in 0..Self::WORDS {
            let word = if size_of::<T>() == 0 { 0 } else { Words::get(&words, index) };
            // SAFETY: the caller's status exists, and all access to it is atomic.
            unsafe { AtomicU64::from_ptr(self.0.add(index)) }
                .store(u64::from(state) << 32 | u64::from(word), Relaxed);
        }
    }

    /// A value that is half written is `EMPTY`.
    #[inline(always)]
    unsafe fn read(&self) -> (u32, MaybeUninit<T>) {
        // The states have no bit in common.
        let mut state = OWN_TOTAL | RUNNING_TOTAL;
        let mut word = |index| {
            // SAFETY: the caller's status exists, and all access to it is atomic.
            let word = unsafe { AtomicU64::from_ptr(self.0.add(index)) }.load(Relaxed);
            state &= (word >> 32) as u32;
            word as u32
        };
        if size_of::<T>() == 0 {
            word(0);
        }
        let value = Words::join(word);
        (state, value)
    }
}

/// What [`carry_in`] needs for a launch of so many tiles.
pub fn statuses<T: Copy>(device: &Device, tiles: usize) -> Result<Buffer<u64>> {
    let count = if tiles > 1 { tiles + tiles / GROUP as usize } else { 0 };
    zeros(device, count * Status::<T>::WORDS)
}

/// The dynamic shared memory that [`carry_in`] takes, from its start.
pub const fn shared_bytes<T>() -> usize {
    (2 * WARPS * size_of::<T>()).next_multiple_of(64)
}

/// The totals of all earlier warps of the launch, combined. It is `None` for the first warp, and for those that come
/// after one with no total. Every thread runs `meanwhile` once the tile has published its own.
///
/// # Safety
/// Every thread of the launch calls it once. `statuses` is from [`statuses`], and there are [`shared_bytes`]. The
/// block's first `warps` warps pass a total, which is all of them in any block but the last.
#[inline(always)]
pub unsafe fn carry_in<T: Copy>(
    statuses: *mut u64,
    total: MaybeUninit<T>,
    warps: u32,
    operator: &impl Fn(T, T) -> T,
    meanwhile: impl FnOnce(),
) -> Option<T> {
    let (warp, lane) = (warp::rank(), lane());
    let totals = shared::dynamic_shared_mem::<MaybeUninit<T>>();
    // SAFETY: as the caller promises. Each slot has one writer, and a barrier before its readers.
    unsafe {
        let carries = totals.add(WARPS);
        if lane == 0 {
            totals.add(warp as usize).write(total);
        }
        thread::sync_threads();
        let (mut scanned, mut of_tile) = (MaybeUninit::uninit(), MaybeUninit::uninit());
        if warp == 0 {
            let (own, reach) =
                (totals.add(lane as usize % WARPS).read(), if lane < warps { lane } else { 0 });
            scanned = scan_lanes::<T, { WARPS.ilog2() }>(own, reach, operator);
            of_tile = from_lane(scanned, WARPS as u32 - 1);
            let tile = thread::block_idx_x();
            if lane == 0 && tile + 1 < thread::grid_dim_x() {
                Status::at(statuses, tile).publish(OWN_TOTAL, of_tile.assume_init());
            }
        }
        meanwhile();
        if warp == 0 {
            let before = look_back(statuses, of_tile, operator);
            if lane < warps.min(WARPS as u32 - 1) {
                let carry = join(before, scanned.assume_init(), operator);
                carries.add(lane as usize + 1).write(MaybeUninit::new(carry));
            }
            if let (0, Some(before)) = (lane, before) {
                carries.write(MaybeUninit::new(before));
            }
        }
        thread::sync_threads();
        let has_carry = (thread::block_idx_x() > 0 || warp > 0) && warp <= warps;
        has_carry.then(|| carries.add(warp as usize).read().assume_init())
    }
}

#[inline(always)]
pub fn join<T>(earlier: Option<T>, later: T, operator: &impl Fn(T, T) -> T) -> T {
    match earlier {
        Some(earlier) => operator(earlier, later),
        None => later,
    }
}

/// # Safety
/// One whole warp of each block calls it. `total` is set, unless the block is the last.
#[device]
#[inline(always)]
unsafe fn look_back<T: Copy>(
    statuses: *mut u64,
    total: MaybeUninit<T>,
    operator: &impl Fn(T, T) -> T,
) -> Option<T> {
    let (tile, tiles, lane) = (thread::block_idx_x(), thread::grid_dim_x(), lane());
    let (group, place) = (tile / GROUP, tile % GROUP);
    let of_tile = |tile| Status::<T>::at(statuses, tile);
    let of_group = |group| Status::<T>::at(statuses, tiles + group);
    let closes_group = lane == 0 && place == GROUP - 1 && tile + 1 < tiles;

    // SAFETY: the statuses are those of this tile, earlier ones and whole groups. A value is used only once its state
    // says that it is set. Votes decide every loop, so the lanes stay together.
    unsafe {
        // Lane n watches the group that is n + 1 back, and tile n of this group.
        let (mut far, mut near) = ((EMPTY, MaybeUninit::uninit()), (EMPTY, MaybeUninit::uninit()));
        loop {
            if lane < group && far.0 == EMPTY {
                far = of_group(group - 1 - lane).read();
            }
            if lane < place && near.0 == EMPTY {
                near = of_tile(tile - place + lane).read();
            }
            if ballot(lane < place && near.0 == EMPTY) == 0 {
                break;
            }
            thread::nanosleep(POLL_NANOSECONDS);
        }
        let in_group = from_lane(reduce_lanes::<T, 5>(near.1, place, operator), 0);
        let group_total =
            closes_group.then(|| operator(in_group.assume_init(), total.assume_init()));
        if let Some(total) = group_total {
            of_group(group).publish(if group == 0 { RUNNING_TOTAL } else { OWN_TOTAL }, total);
        }
        if group == 0 {
            return (place > 0).then(|| in_group.assume_init());
        }

        let nearest = loop {
            let nearest = ballot(far.0 == RUNNING_TOTAL).trailing_zeros();
            if nearest < ballot(far.0 == EMPTY).trailing_zeros() {
                break nearest;
            }
            thread::nanosleep(POLL_NANOSECONDS);
            if lane < group.min(nearest) {
                far = of_group(group - 1 - lane).read();
            }
        };
        let mut before = from_lane(far.1, nearest).assume_init();
        #[unroll(1)]
        for lane in (0..nearest).rev() {
            before = operator(before, from_lane(far.1, lane).assume_init());
        }
        if let Some(total) = group_total {
            of_group(group).publish(RUNNING_TOTAL, operator(before, total));
        }
        Some(if place > 0 { operator(before, in_group.assume_init()) } else { before })
    }
}
