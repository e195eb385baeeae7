//! Mistakes that a GPU may hide, beside code that looks like them and is right.

use cuda_std::all::*;

/// The line of each mistake in [`race`] follows this one by the number that selects it.
pub const BEFORE_RACES: u32 = line!() + 6;

#[kernel(block = 64)]
#[rustfmt::skip]
pub fn race(which: u32, out: Scatter<u32>) {
    let (tile, me) = (shared![u32; 64], block::thread_rank() as usize);
    match which {
        1 => { tile.set(me, 1); _ = tile.get(63 - me) }
        2 => { tile.set(me, 1); _ = tile.get(me.saturating_sub(1)) }
        3 => { tile.fill(0); thread::sync_threads(); _ = tile.get(0); tile.set(me, 0) }
        4 => if me < 32 { tile.set(0, 1) } else { tile.set(0, 2) },
        5 => { tile.fill(0); tile.as_atomics()[5].fetch_add(1, Relaxed); }
        6 => { tile.fill(0); thread::sync_threads(); tile.as_atomics()[0].fetch_add(1, SeqCst); _ = tile.get(0) }
        7 => { tile.set(me, 1); _ = tile.cast::<u8>().get((4 * me + 5) % 256) }
        8 => { tile.set(me, 1); warp::reduce(0, u32::max); _ = tile.get(me ^ 1) }
        9 => { tile.fill(0); thread::sync_threads(); if me == 63 { tile.set(0, 1) } else { while tile.get(0) == 0 {} } }
        10 => if me == 0 { out.set(0, 1) } else if me == 40 { out.set(0, 2) },
        11 => if grid::thread_rank() == 0 { out.set(1, 1) } else if grid::thread_rank() == 640 { out.set(1, 2) },
        12 => { tile.set(me / 2, 1); thread::sync_threads(); _ = tile.get(me) }
        _ => { tile.as_atomics()[3].fetch_add(1, Relaxed); }
    }
}

/// Each step is ordered with the one before, in another way.
#[kernel(block = 64)]
pub fn no_race(out: Scatter<u32>) {
    let (tile, flag, me) = (shared![u8; 64], shared![u32; 1], block::thread_rank() as usize);
    tile.set(me, me as u8);
    flag.set(0, 0);
    thread::sync_threads();
    let mirrored = tile.get(63 - me);
    thread::sync_threads();
    if me == 63 {
        tile.set(0, 100);
        flag.as_atomics()[0].store(1, Release);
    }
    while flag.as_atomics()[0].load(Acquire) == 0 {}
    out.set(me, 0);
    out.set(64, tile.get(0).into());
    thread::sync_threads();
    out.set(63 - me, mirrored.into());
}

#[kernel]
pub fn wait_for_nobody(flag: &AtomicU32) {
    while flag.load(Acquire) == 0 {}
}

/// Each block waits for the next.
#[kernel]
pub fn wait_for_later(done: &AtomicU32) {
    let later = (grid::block_count() - 1 - grid::block_rank()) as u32;
    while done.load(Acquire) < later {}
    done.fetch_add(1, Release);
}
