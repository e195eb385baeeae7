//! Exact atomic addition of `f32`, by compare-and-swap.
//!
//! Only one swap succeeds in each round, so the time grows with the square of the number of contenders. One lane
//! therefore swaps for all the lanes of its warp that add to the same number.

use super::{Atomic, Ordering, Scope};
use crate::{
    lanes::{self, WARP_SIZE, shuffle::warp_shuffle_idx, vote::warp_vote_ballot},
    thread,
};

/// In nanoseconds. With pauses up to this, a whole GPU that adds to one number leaves time for each warp to succeed.
const LONGEST_PAUSE: u32 = 1 << 15;

/// Adds to the float that has these bits, and returns the float before.
#[inline(always)]
pub fn add<S: Scope>(bits: &Atomic<u32, S>, addend: f32, order: Ordering) -> f32 {
    // Mostly the addend is zero or is rounded away, and one instruction is enough.
    let seen = bits.fetch_or(0, order);
    if (f32::from_bits(seen) + addend).to_bits() == seen {
        return f32::from_bits(seen);
    }
    __warpkiln_any_lanes(bits, seen, addend, order)
}

/// Its name tells the back end that it needs no lanes but those that happen to be here.
#[inline(never)]
fn __warpkiln_any_lanes<S: Scope>(
    bits: &Atomic<u32, S>,
    mut seen: u32,
    addend: f32,
    order: Ordering,
) -> f32 {
    // No address uses the top byte.
    let group = lanes_with(bits.as_ptr() as u64 ^ (order as u64) << 56);
    let (lane, leader, mut pause) = (lanes::lane_id(), group.trailing_zeros(), 32);
    // SAFETY: the group's lanes branch only on values that they share, so all reach each call.
    unsafe {
        let from = |lane, word: u32| warp_shuffle_idx(group, word, lane, WARP_SIZE).0;
        seen = from(leader, seen);
        loop {
            let (mut sum, mut before, mut rest) = (f32::from_bits(seen), 0.0, group);
            while rest != 0 {
                before = if rest.trailing_zeros() == lane { sum } else { before };
                sum += f32::from_bits(from(rest.trailing_zeros(), addend.to_bits()));
                rest &= rest - 1;
            }
            // These two waits extend the leader's release and acquire to the other lanes.
            lanes::sync_warp(group);
            let mut found = seen;
            if lane == leader {
                let outcome = bits.compare_exchange(seen, sum.to_bits(), order, Ordering::Relaxed);
                found = outcome.unwrap_or_else(|found| found);
            }
            lanes::sync_warp(group);
            if from(leader, found) == seen {
                return before;
            }
            thread::nanosleep(pause);
            pause = LONGEST_PAUSE.min(2 * pause);
            seen = from(leader, bits.load(Ordering::Relaxed));
        }
    }
}

/// The lanes that are here now with the same key. `match.any` would need sm_70.
#[inline(always)]
fn lanes_with(key: u64) -> u32 {
    let mut rest = lanes::activemask();
    loop {
        // SAFETY: `rest` is exactly the lanes that are still in this loop.
        let (is_same, same) = unsafe {
            let is_same = warp_shuffle_idx(rest, key, rest.trailing_zeros(), WARP_SIZE).0 == key;
            (is_same, warp_vote_ballot(rest, is_same))
        };
        if is_same {
            return same;
        }
        rest &= !same;
    }
}
