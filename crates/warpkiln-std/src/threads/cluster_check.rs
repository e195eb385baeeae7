//! Compares the calls that a cluster's blocks wait at, in a kernel where the back end cannot prove them the same.
//!
//! Each block posts its call in its own shared memory, and reads the others'. That memory goes when its block ends,
//! so the last thread of each block stays until all the blocks have ended, and passes every barrier meanwhile.

use crate::{
    atomic::{AtomicU32, Ordering},
    cluster,
    convergence::differ,
    position::in_block,
    ptx::unroll,
    shared,
};
use core::panic::Location;
use warpkiln_abi::symbol;

#[derive(Clone, Copy)]
struct Call {
    number: u32,
    place: &'static Location<'static>,
}

struct Board {
    /// `None` once the block has ended.
    call: Option<Call>,
    threads_ended: u32,
    blocks_ended: u32,
}

#[inline(always)]
fn own_board() -> *mut Board {
    shared::allocate::<Board, 1, 1, Board>()
}

/// `rank` is that of a block of this cluster.
#[inline(always)]
fn board_of(rank: u32) -> *mut Board {
    cluster::map_shared_unchecked(own_board(), rank)
}

#[inline(always)]
fn barrier() {
    // SAFETY: the two come in turn.
    unsafe {
        cluster::arrive();
        cluster::wait();
    }
}

/// All threads of the block are here.
#[inline(never)]
#[track_caller]
pub fn compare(number: u32) {
    let is_first = in_block::thread_rank() == 0;
    if is_first {
        // SAFETY: the others read it only between the two barriers.
        unsafe { (*own_board()).call = Some(Call { number, place: Location::caller() }) };
    }
    barrier();
    for rank in 0..if is_first { cluster::block_count() } else { 0 } {
        unroll(1);
        // SAFETY: that block is at a call or in `leave`, and so has posted and is still running.
        match unsafe { (*board_of(rank)).call } {
            Some(other) if other.number == number => {}
            Some(other) => differ(other.place),
            None => panic!("every block of the cluster must reach this call, but one has ended"),
        }
    }
    barrier();
}

#[unsafe(export_name = symbol!(CLUSTER_ENTER))]
fn enter() {
    if in_block::thread_rank() == 0 {
        // SAFETY: nobody else uses it before the barrier.
        unsafe { own_board().write(Board { call: None, threads_ended: 0, blocks_ended: 0 }) };
    }
    barrier();
}

#[unsafe(export_name = symbol!(CLUSTER_LEAVE))]
fn leave() {
    let own = own_board();
    // SAFETY: `enter` has set every block's counters, and all threads use them atomically. A block ends only when
    // all have counted themselves in its memory, which is their last use of it.
    unsafe {
        let counter = AtomicU32::from_ptr;
        let ended = counter(&raw mut (*own).threads_ended).fetch_add(1, Ordering::AcqRel) + 1;
        // If they only returned, they might wait for the last lane of their warp, and the barrier for them.
        asm!(
            "{{ .reg .pred p; setp.ne.u32 p, {}, {}; @p exit; }}",
            in(reg32) ended, in(reg32) in_block::size(),
        );
        (*own).call = None;
        for rank in 0..cluster::block_count() {
            unroll(1);
            counter(&raw mut (*board_of(rank)).blocks_ended).fetch_add(1, Ordering::Release);
        }
        while counter(&raw mut (*own).blocks_ended).load(Ordering::Acquire) < cluster::block_count()
        {
            barrier();
        }
    }
}
