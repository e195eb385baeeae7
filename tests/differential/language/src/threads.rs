//! Indices, barriers and atomics between threads.

use core::{
    mem::MaybeUninit,
    sync::atomic::{AtomicU8, AtomicU32, AtomicU64, Ordering::*},
};
use cuda_std::{address_space, kernel, thread};

#[kernel]
pub unsafe fn indices(out: *mut [u32; 20]) {
    let vectors = [
        thread::thread_idx(),
        thread::block_idx(),
        thread::block_dim(),
        thread::grid_dim(),
        thread::index_3d(),
    ];
    let mut row = [0; 20];
    row[..15].copy_from_slice(vectors.map(|vector| vector.to_array()).as_flattened());
    row[15..].copy_from_slice(&[
        thread::index_1d(),
        thread::index_2d().x,
        thread::index_2d().y,
        thread::first().into(),
        thread::warp_size(),
    ]);
    unsafe { out.add(thread::index() as usize).write(row) };
}

/// The same condition on both sides of a barrier invites jump threading to copy it into each branch.
#[inline(always)]
unsafe fn seven_then_eight(out: *mut u32, barrier: impl Fn()) {
    #[address_space(shared)]
    static mut CELL: MaybeUninit<u32> = MaybeUninit::uninit();
    let (cell, is_leader) = ((&raw mut CELL).cast::<u32>(), thread::thread_idx_x() == 0);
    unsafe {
        if is_leader {
            cell.write(7);
        }
        barrier();
        if is_leader {
            *cell += 1;
        }
        barrier();
        out.add(thread::index_1d() as usize).write(*cell);
    }
}

#[kernel]
pub unsafe fn barrier_inline(out: *mut u32) {
    unsafe { seven_then_eight(out, thread::sync_threads) }
}

#[kernel]
pub unsafe fn barrier_in_helper(out: *mut u32) {
    #[inline(never)]
    fn helper() {
        thread::sync_threads();
    }
    unsafe { seven_then_eight(out, helper) }
}

#[kernel]
pub unsafe fn barrier_votes(out: *mut [u32; 5]) {
    let i = thread::thread_idx_x();
    let votes = [
        thread::sync_threads_count(i % 3),
        thread::sync_threads_and(i + 1),
        thread::sync_threads_and(i),
        thread::sync_threads_or((i == 40).into()),
        thread::sync_threads_or(i >> 10),
    ];
    unsafe { out.add(i as usize).write(votes) };
}

#[kernel]
pub fn contend(words: &[AtomicU32; 2], wide: &AtomicU64, bytes: &[AtomicU8; 4]) {
    #[address_space(shared)]
    static mut IN_BLOCK: MaybeUninit<AtomicU32> = MaybeUninit::uninit();
    let in_block = unsafe { AtomicU32::from_ptr((&raw mut IN_BLOCK).cast()) };
    let i = thread::index_1d();
    words[0].fetch_add(1, Relaxed);
    wide.fetch_add(1 << 30, SeqCst);
    if i < 1000 {
        bytes[i as usize % 4].fetch_add(1, AcqRel);
    }
    in_block.store(0, Relaxed);
    thread::sync_threads();
    in_block.fetch_add(2, Relaxed);
    thread::sync_threads();
    words[1].fetch_max(in_block.load(Relaxed), Relaxed);
}

/// Block 0 waits for a flag that block 1 raises late. It gives up in the end, so that a stale cache
/// is a failure and not a hang.
#[kernel]
pub unsafe fn hand_over(flags: &[AtomicU32], payload: *mut u32, seen: *mut u32) {
    if thread::block_idx_x() == 1 {
        thread::nanosleep(500_000);
        unsafe { payload.write(42) };
        thread::grid_fence();
        thread::system_fence();
        flags[0].store(1, Release);
    } else if (0..10_000_000).any(|_| flags[0].load(Acquire) == 1) {
        unsafe { seen.write(payload.read()) };
    }
}
