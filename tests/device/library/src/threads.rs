//! Warps and blocks working together.

use crate::put;
use cuda_std::{
    atomic::*,
    bf16, block, f16, grid, misc,
    prelude::*,
    shared,
    warp::{self, WarpReductionOp::*, *},
};

const ALL: u32 = u32::MAX;

#[kernel]
pub unsafe fn votes(inputs: &[u32], mask: u32, out: Output<[u32; 20]>) {
    if mask >> lane_id() & 1 == 0 {
        return;
    }
    let x = inputs[lane_id() as usize];
    let (wide, same) = (u64::from(x % 3) << 40, inputs[0]);
    let row = unsafe {
        sync_warp(mask);
        [
            lane_id(),
            activemask(),
            warp_vote_all(mask, x != !x).into(),
            warp_vote_any(mask, x == !x).into(),
            warp_vote_all(mask, x % 2 == 1).into(),
            warp_vote_any(mask, x % 2 == 1).into(),
            warp_vote_ballot(mask, x % 2 == 1),
            warp_match_any(mask, x % 3),
            warp_match_any(mask, wide),
            warp_match_any(mask, wide as f64) & warp_match_any(mask, (x % 3) as f32),
            warp_match_all(mask, same as i32).unwrap_or(0),
            warp_match_all(mask, wide as i64).unwrap_or(0),
            warp_reduce(mask, x, Add),
            warp_reduce(mask, x, Min),
            warp_reduce(mask, x, Max),
            warp_reduce(mask, x as i32, Min) as u32,
            warp_reduce(mask, x as i32, Max) as u32,
            warp_reduce(mask, x | same, And),
            warp_reduce(mask, x & same, Or),
            warp_reduce(mask, x, Xor),
        ]
    };
    put(out, row);
}

/// For each mode, the lane that was read and whether it was in range.
#[kernel]
pub unsafe fn shuffle_sources(b: u32, width: u32, out: Output<[[u32; 2]; 4]>) {
    let lane = lane_id();
    let found = unsafe {
        [
            warp_shuffle_idx(ALL, lane, b, width),
            warp_shuffle_up(ALL, lane, b, width),
            warp_shuffle_down(ALL, lane, b, width),
            warp_shuffle_xor(ALL, lane, b, width),
        ]
    };
    put(out, found.map(|(source, is_in_range)| [source, is_in_range.into()]));
}

/// The next lane's input, cut to each type's width.
#[kernel]
pub unsafe fn shuffle_types(inputs: &[u128], out: Output<[u128; 9]>) {
    fn next<T: WarpShuffleValue>(value: T) -> T {
        unsafe { warp_shuffle_idx(ALL, value, lane_id() + 1, 32) }.0
    }
    let x = inputs[lane_id() as usize];
    let row = [
        next(x as u8).into(),
        (next(x as i16) as u16).into(),
        next(f16::from_bits(x as u16)).to_bits().into(),
        next(bf16::from_bits(x as u16)).to_bits().into(),
        next(f32::from_bits(x as u32)).to_bits().into(),
        next(f64::from_bits(x as u64)).to_bits().into(),
        (next(x as i64) as u64).into(),
        next(x as i128) as u128,
        next(x),
    ];
    put(out, row);
}

/// `x -> scale * x + shift`. Composing these is not commutative, and the type has padding.
#[derive(Clone, Copy, Debug, Default, PartialEq, cuda_std::DeviceData)]
#[repr(C)]
pub struct Affine {
    pub tag: u8,
    pub scale: u64,
    pub shift: u16,
}

impl Affine {
    pub fn then(self, next: Self) -> Self {
        Self {
            tag: self.tag.wrapping_add(next.tag),
            scale: self.scale.wrapping_mul(next.scale),
            shift: self.shift.wrapping_mul(next.scale as u16).wrapping_add(next.shift),
        }
    }
}

#[kernel]
pub fn warp_collectives(inputs: &[Affine], initial: Affine, out: Output<[Affine; 4]>) {
    let own = inputs[grid::thread_rank() as usize];
    let row = [
        warp::reduce(own, Affine::then),
        warp::inclusive_scan(own, Affine::then),
        warp::exclusive_scan(own, initial, Affine::then),
        warp::broadcast(own, lane_id() / 2),
    ];
    put(out, row);
}

#[kernel(max_threads = 1024)]
pub fn block_collectives(inputs: &[Affine], initial: Affine, out: Output<[Affine; 4]>) {
    let own = inputs[grid::thread_rank() as usize];
    let row = [
        block::reduce(own, Affine::then),
        block::inclusive_scan(own, Affine::then),
        block::exclusive_scan(own, initial, Affine::then),
        Affine { tag: block::reduce(own.tag, u8::max), ..own },
    ];
    put(out, row);
}

#[kernel]
pub fn barrier_in_other_crate(out: Output<u32>) {
    let (cell, is_leader) = (shared![u32; 1], block::thread_rank() == 0);
    if is_leader {
        cell.set(0, 7);
    }
    device_helper::barrier();
    if is_leader {
        cell.set(0, cell.get(0) + 1);
    }
    device_helper::barrier();
    put(out, cell.get(0));
}

#[kernel]
pub fn contend_in_scopes(
    singles: &[AtomicF32; 3],
    doubles: &[SystemAtomicF64; 2],
    counts: &[AtomicU32; 3],
) {
    let (i, cells) = (grid::thread_rank() as u32, shared![f32; 1]);
    cells.fill(0.0);
    thread::sync_threads();
    cells.as_atomics()[0].fetch_add(0.5, Ordering::Relaxed);
    singles[0].fetch_add(1.0, Ordering::Relaxed);
    singles[1].fetch_max(i as f32, Ordering::AcqRel);
    doubles[0].fetch_sub(0.25, Ordering::SeqCst);
    doubles[1].fetch_min(-f64::from(i), Ordering::Release);
    counts[0].fetch_add(1, Ordering::Relaxed);
    counts[1].update(Ordering::AcqRel, |count| count + 3);
    let on_stack = core::hint::black_box(BlockAtomicF32::new(i as f32));
    on_stack.fetch_add(2.0, Ordering::Relaxed);
    counts[2].fetch_add(on_stack.into_inner() as u32 - i, Ordering::Relaxed);
    thread::sync_threads();
    if block::thread_rank() == 0 {
        singles[2].fetch_add(cells.get(0), Ordering::Acquire);
    }
}

/// Each block waits for the one before, and adds to a plain number that only the flag guards.
#[kernel]
pub unsafe fn pass_along(turn: &AtomicU32, payload: *mut u32) {
    let own = thread::block_idx_x();
    if (0..50_000_000).any(|_| turn.load(Ordering::Relaxed) == own) {
        mid::device_thread_fence(Ordering::Acquire);
        unsafe { *payload = *payload * 3 + own };
        turn.store(own + 1, Ordering::Release);
    }
}

/// Each round, every thread takes the number of a thread of another block, and adds one.
#[kernel]
pub fn rotate_grid(cells: &[AtomicU32], rounds: u32) {
    let own = grid::thread_rank() as usize;
    for _ in 0..rounds {
        let other = cells[(own + 1001) % cells.len()].load(Ordering::Relaxed);
        grid::sync();
        cells[own].store(other + 1, Ordering::Relaxed);
        grid::sync();
    }
}

#[kernel]
pub fn count_cycles(counter: u32, out: Output<u64>) {
    let start = misc::clock();
    misc::profiler_counter(counter);
    while misc::clock() - start < 1000 {
        thread::nanosleep(100);
    }
    put(out, misc::clock() - start);
}
