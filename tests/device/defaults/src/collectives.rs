//! Threads that do not all take the same path.

use core::ops::Add;
use cuda_std::{block, prelude::*, shared, warp};

static SEVEN: u32 = 7;

fn first_lanes<T: Copy + Send + 'static>(value: T) -> T {
    warp::broadcast(value, 0)
}

/// The line of each pair of calls in [`mismatched`] follows this one by the number that selects it.
pub const BEFORE_MISMATCHES: u32 = line!() + 7;

/// Each way but the last would pair two different calls, and most would make a reference of `address`.
#[kernel(block = 64)]
#[rustfmt::skip]
pub fn mismatched(which: u32, address: u64, out: Output<u32>) {
    let (is_first, in_first_warp) = (warp::lane_id() == 0, block::thread_rank() < 32);
    let value = match which {
        1 => if is_first { warp::broadcast(address, 0) as u32 } else { *warp::broadcast(&SEVEN, 0) },
        2 => if is_first { warp::reduce(1, u32::add) } else { warp::inclusive_scan(2, u32::add) },
        3 => if in_first_warp { block::reduce(address, u64::max) as u32 } else { *block::reduce(&SEVEN, |a, _| a) },
        4 => if in_first_warp { thread::sync_threads_count(1) } else { *block::reduce(&SEVEN, |a, _| a) },
        5 => if is_first { thread::sync_threads(); 1 } else { warp::reduce(1, u32::add) },
        6 => { if is_first { warp::broadcast(address, 0); } *warp::broadcast(&SEVEN, 0) },
        7 => if in_first_warp { thread::sync_threads(); 1 } else { thread::sync_threads(); 2 },
        _ => if is_first { first_lanes(address) as u32 } else { *first_lanes(&SEVEN) },
    };
    out.into_iter().for_each(|(_, out)| *out = value);
}

/// Every thread passes the one barrier `total` times, in runs whose lengths differ from one `group` to the next.
#[kernel(block = 64)]
pub fn uneven_runs(x: &[u32], lengths: &[usize], group: usize, total: usize, mut out: Output<u32>) {
    let Some((me, out)) = out.own() else { return };
    let (mut done, mut run) = (0, 0);
    while done < total {
        let length = lengths[me / group % 2 + 2 * run];
        for step in 0..length {
            thread::sync_threads();
            *out = out.wrapping_mul(3).wrapping_add(x[done + step]);
        }
        (done, run) = (done + length, run + 1);
    }
}

/// The calls are right, though no analysis can tell: one warp reduces alone, and the data ends the loop.
#[kernel(block = 96)]
pub fn halve_until_small(mut values: Output<u32>) {
    let Some((_, value)) = values.own() else { return };
    let largest = shared![u32; 1];
    while block::reduce(*value, u32::add) > 1000 {
        *value /= 2;
        if block::thread_rank() < 32 {
            largest.set(0, warp::reduce(*value, u32::max));
        }
        thread::sync_threads();
    }
    *value += if warp::lane_id() < 16 {
        first_lanes(largest.get(0))
    } else {
        2 * first_lanes(largest.get(0))
    };
}

/// Indexes with shared memory that nothing has set.
#[kernel]
pub fn index_by_unset(out: OutputChunks<u32, 4>) {
    let plain = shared![u32; 4].get(1) as usize;
    let atomic =
        shared![u32; 4].as_atomics()[2].load(core::sync::atomic::Ordering::Relaxed) as usize;
    for (_, chunk) in out {
        for index in [plain, atomic] {
            if index < chunk.len() {
                chunk[index] = 1;
            }
        }
    }
}

#[kernel]
pub fn add_to_unset(out: &mut f32) {
    *out = shared![f32; 1].get(0) + 1.0;
}
