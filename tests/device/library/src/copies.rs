//! Asynchronous copies, their barriers, and clusters.

use crate::put;
use cuda_std::{
    GridConstant,
    atomic::{AtomicU32, Ordering},
    block, cluster, cp_async,
    mbarrier::Mbarrier,
    prelude::*,
    shared,
    tma::{self, TensorMap},
};

/// A barrier that is ready for the whole block.
#[inline(always)]
pub unsafe fn barrier_for(arrivals: u32) -> Mbarrier {
    let barrier = unsafe { Mbarrier::from_ptr(shared![u64; 1].as_ptr()) };
    if block::thread_rank() == 0 {
        unsafe { barrier.init(arrivals) };
    }
    thread::sync_threads();
    barrier
}

/// Each thread copies its four words in four ways, and reads the next thread's.
#[kernel(block = 64)]
pub unsafe fn copy_async(input: &[[u32; 4]], out: Output<[[u32; 4]; 4]>) {
    let (tiles, rank) = (shared![[u32; 4]; 256], block::thread_rank() as usize);
    let (from, to) =
        (&raw const input[rank], |way: usize| tiles.as_ptr().wrapping_add(way * 64 + rank));
    let next = |way: usize| tiles.get(way * 64 + (rank + 1) % 64);
    unsafe {
        let barrier = barrier_for(64);
        cp_async::copy(to(0), from);
        cp_async::commit();
        cp_async::copy_or_zero(to(1), from, rank as u32 % 5 * 4);
        cp_async::commit();
        cp_async::wait::<1>();
        thread::sync_threads();
        let first = next(0);
        (0..2).for_each(|half| {
            cp_async::copy(to(2).cast::<u64>().add(half), from.cast::<u64>().add(half))
        });
        cp_async::wait_all();
        thread::sync_threads();
        let (second, third) = (next(1), next(2));
        (0..4).for_each(|word| {
            cp_async::copy(to(3).cast::<u32>().add(word), from.cast::<u32>().add(word))
        });
        cp_async::arrive_when_done(barrier);
        barrier.wait(0);
        put(out, [first, second, third, next(3)]);
    }
}

/// Passes numbers round the block, a step in every two phases.
#[kernel(block = 96)]
pub unsafe fn barrier_phases(steps: u32, out: Output<[u32; 2]>) {
    let (cells, rank) = (shared![u32; 96], block::thread_rank() as usize);
    let (barrier, mut value, mut early) = (unsafe { barrier_for(96) }, rank as u32, 0);
    for step in 0..steps {
        cells.set(rank, value);
        early += u32::from(barrier.has_ended(2 * step));
        barrier.arrive();
        barrier.wait(2 * step);
        value = cells.get((rank + 33) % 96);
        barrier.arrive();
        while !barrier.has_ended(2 * step + 1) {}
    }
    thread::sync_threads();
    if rank == 0 {
        unsafe { barrier.invalidate() };
    }
    put(out, [value, early]);
}

#[kernel(cluster = (2, 3))]
pub fn cluster_positions(out: Output<[u32; 14]>) {
    let vectors =
        [cluster::block_idx(), cluster::cluster_dim(), cluster::cluster_idx(), cluster::grid_dim()];
    let mut row = [cluster::block_rank(); 14];
    row[..12].copy_from_slice(vectors.map(|vector| vector.to_array()).as_flattened());
    row[13] = cluster::block_count();
    put(out, row);
}

/// Reads the next block's tile, counts in the first block's, and sends a word on behind a barrier.
#[kernel(block = 32, cluster = 4)]
pub unsafe fn distributed_shared(out: Output<[u32; 3]>) {
    let (tile, count, inbox) = (shared![u32; 32], shared![u32; 1], shared![u32; 32]);
    let (rank, next) = (block::thread_rank() as usize, (cluster::block_rank() + 1) % 4);
    tile.set(rank, thread::index());
    count.fill(0);
    unsafe {
        let barrier = barrier_for(32);
        cluster::sync();
        let seen = cluster::map_shared(tile.as_ptr(), next).add(rank).read();
        AtomicU32::from_ptr(cluster::map_shared(count.as_ptr(), 0)).fetch_add(1, Ordering::Relaxed);
        cluster::map_shared(inbox.as_ptr(), next).add(rank).write(!thread::index());
        barrier.arrive_in_block(next);
        barrier.wait_for_cluster(0);
        let received = inbox.get(rank);
        // The second phase ends only if all 32 signals of the block before arrive here.
        cluster::sync();
        barrier.signal_block(next);
        barrier.wait(1);
        cluster::arrive();
        cluster::wait();
        put(out, [seen, count.get(0), received]);
    }
}

/// The size of every tile below, in words.
pub const TILE: usize = 256;

/// Loads the tile at `from`, hands it out, and stores its complement at `to`.
#[inline(always)]
unsafe fn move_tile<const RANK: usize>(
    map: &TensorMap,
    from: [i32; RANK],
    to: [i32; RANK],
    out: Output<u32>,
) {
    let tile = shared![u32; TILE; align = 128];
    unsafe {
        let barrier = barrier_for(1);
        if block::thread_rank() == 0 {
            barrier.arrive_expecting(4 * TILE as u32);
            tma::load(tile.as_ptr(), map, from, barrier);
        }
        barrier.wait(0);
        for (i, out) in out {
            *out = tile.get(i);
            tile.set(i, !*out);
        }
        tma::fence_shared();
        thread::sync_threads();
        if block::thread_rank() == 0 {
            tma::store(map, to, tile.as_ptr());
            tma::commit();
            tma::wait::<0>();
        }
    }
}

macro_rules! tile_movers {
    ($($name:ident $rank:literal),*) => {$(
        #[kernel]
        pub unsafe fn $name(map: GridConstant<TensorMap>, from: [i32; $rank], to: [i32; $rank], out: Output<u32>) {
            unsafe { move_tile(&map, from, to, out) }
        }
    )*};
}
tile_movers!(move_tile_1 1, move_tile_2 2, move_tile_3 3, move_tile_4 4, move_tile_5 5);

/// The first block loads one tile for both.
#[kernel(block = 256, cluster = 2)]
pub unsafe fn multicast(map: GridConstant<TensorMap>, out: Output<u32>) {
    let tile = shared![u32; TILE; align = 128];
    unsafe {
        let barrier = barrier_for(1);
        if block::thread_rank() == 0 {
            barrier.arrive_expecting(4 * TILE as u32);
        }
        cluster::sync();
        if thread::first() {
            tma::load_multicast(tile.as_ptr(), &map, [4], barrier, 0b11);
        }
        barrier.wait(0);
    }
    put(out, tile.get(block::thread_rank() as usize));
    cluster::sync();
}

#[kernel(block = 1)]
pub unsafe fn bulk_copy(from: &[u32], to: *mut u32) {
    let tile = shared![u32; TILE];
    unsafe {
        let barrier = barrier_for(1);
        barrier.arrive_expecting(4 * from.len() as u32);
        tma::load_slice(tile.as_ptr(), from.as_ptr(), from.len(), barrier);
        barrier.wait(0);
        tma::store_slice(to, tile.as_ptr(), from.len());
        tma::commit();
        tma::wait_for_reads::<0>();
    }
}
