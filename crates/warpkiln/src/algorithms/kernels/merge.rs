//! Stable merge sort. Each block sorts a tile, and each later pass merges pairs of runs, cut into tiles by merge path.
//!
//! With an inconsistent comparison, the cuts of a merge may not fit together, which would lose some items and repeat
//! others. So each merge checks its cuts. One in shared memory that fails leaves its input as it is. A pass that fails
//! ends the sort, and its input becomes the result.

use super::{
    tile::unset,
    tuning::{LARGEST_MERGED, THREADS, merge_items},
};
use crate::{Device, Launch, Result, ViewMut};
use cuda_std::{
    DeviceData,
    atomic::{AtomicU64, Ordering::Relaxed},
    device, grid, kernel, shared, thread,
};
use std::{marker::PhantomData, mem::MaybeUninit};

/// As a failed pass's number, that none has. As a cut, that the sort has ended.
const NONE: u64 = u64::MAX;

struct Sizes<T>(PhantomData<T>);

impl<T> Sizes<T> {
    const ITEMS: usize = merge_items(size_of::<T>());
    const TILE: usize = THREADS * Self::ITEMS;
    /// Shared memory has the tile, room to read past its end, and each thread's cut.
    const CUTS: usize = ((Self::TILE + Self::ITEMS + 1) * size_of::<T>()).next_multiple_of(4);
    const SHARED: usize = Self::CUTS + THREADS * 4;
}

macro_rules! merge_path {
    ($($name:ident: $index:ty),*) => {$(
        /// How many of the merge's first `diagonal` items are from the left run.
        ///
        /// # Safety
        /// There are `left` and then `right` items at `runs`, and at least `diagonal` in all.
        #[inline(always)]
        unsafe fn $name<T>(
            runs: *const T,
            (left, right): ($index, $index),
            diagonal: $index,
            is_less: &impl Fn(&T, &T) -> bool,
        ) -> $index {
            let (mut low, mut high) = (diagonal.saturating_sub(right), diagonal.min(left));
            while low < high {
                let middle = (low + high) / 2;
                // SAFETY: the bounds keep each index in its run.
                let (a, b) = unsafe { (&*runs.add(middle as usize), &*runs.add((left + diagonal - 1 - middle) as usize)) };
                (low, high) = if is_less(b, a) { (low, middle) } else { (middle + 1, high) };
            }
            low
        }
    )*};
}
merge_path!(cut_tile: u32, cut_runs: usize);

/// Merges pairs of runs in the block's tile. This thread's pair starts at `start`, and has `left` and `right` items.
///
/// # Safety
/// The whole block calls it, after a barrier. The pairs cover the tile's items, and each starts with a thread's.
#[device]
#[inline(always)]
unsafe fn merge_in_tile<T: Copy>(
    start: u32,
    (left, right): (u32, u32),
    is_less: &impl Fn(&T, &T) -> bool,
) {
    let (tile, rank) = (shared::dynamic_shared_mem::<MaybeUninit<T>>(), thread::thread_idx_x());
    let (first, total) = (rank * Sizes::<T>::ITEMS as u32, left + right);
    let diagonal = first.saturating_sub(start).min(total);
    let mut items = unset();
    // SAFETY: as the caller promises. Only items within the runs are compared or written back.
    unsafe {
        let cuts = tile.byte_add(Sizes::<T>::CUTS).cast::<u32>().add(rank as usize);
        let cut = cut_tile(tile.add(start as usize).cast(), (left, right), diagonal, is_less);
        cuts.write(cut);
        let (a_end, b_end) = (start + left, start + total);
        let (mut a, mut b) = (start + cut, a_end + diagonal - cut);
        let (mut from_a, mut from_b) = (tile.add(a as usize).read(), tile.add(b as usize).read());
        #[unroll]
        for item in 0..Sizes::<T>::ITEMS {
            let takes_b = b < b_end
                && (a >= a_end || is_less(from_b.assume_init_ref(), from_a.assume_init_ref()));
            items[item] = if takes_b { from_b } else { from_a };
            let index = if takes_b { b } else { a } + 1;
            let next = tile.add(index as usize).read();
            (a, b) = if takes_b { (a, index) } else { (index, b) };
            (from_a, from_b) = if takes_b { (from_a, next) } else { (next, from_b) };
        }
        thread::sync_threads();
        // The thread that ends a pair takes all that is left of it.
        let own = total - diagonal;
        let is_apart = own > Sizes::<T>::ITEMS as u32 && a - start != cuts.add(1).read();
        if thread::sync_threads_or(is_apart.into()) == 0 {
            #[unroll]
            for item in 0..Sizes::<T>::ITEMS {
                if (item as u32) < own {
                    tile.add(first as usize).add(item).write(items[item]);
                }
            }
        }
        thread::sync_threads();
    }
}

/// Copies `count` items, with the whole block.
///
/// # Safety
/// Both pointers are valid for each index below `count`, which is at most a tile.
#[device]
#[inline(always)]
unsafe fn copy_tile<T: Copy>(count: u32, from: impl Fn(u32) -> *const T, to: *mut T) {
    let (rank, mut items) = (thread::thread_idx_x(), unset());
    // SAFETY: as the caller promises.
    unsafe {
        #[unroll]
        for item in 0..Sizes::<T>::ITEMS {
            items[item].write(from((rank + (item * THREADS) as u32).min(count - 1)).read());
        }
        #[unroll]
        for item in 0..Sizes::<T>::ITEMS {
            if rank + ((item * THREADS) as u32) < count {
                to.add(rank as usize).add(item * THREADS).write(items[item].assume_init());
            }
        }
    }
}

/// # Safety
/// There is a block for each tile, with `Sizes::SHARED`. If the result goes `to_spare`, that is as long.
#[kernel(block = THREADS)]
unsafe fn sort_tiles<T: DeviceData, F: Fn(&T, &T) -> bool + Sync>(
    data: *mut [T],
    spare: *mut T,
    to_spare: bool,
    is_less: F,
    failed_pass: *mut u64,
) {
    let (tile, rank) = (shared::dynamic_shared_mem::<T>(), thread::thread_idx_x());
    let start = thread::block_idx_x() as usize * Sizes::<T>::TILE;
    let count = (data.len() - start).min(Sizes::<T>::TILE) as u32;
    let first = rank * Sizes::<T>::ITEMS as u32;
    let (own, mut items) = (count.saturating_sub(first), unset::<T>());
    // SAFETY: as the caller promises. Only the first `own` items are compared.
    unsafe {
        if start == 0 && rank == 0 {
            failed_pass.write(NONE);
        }
        let data = data.cast::<T>().add(start);
        copy_tile(count, |index| data.add(index as usize), tile);
        thread::sync_threads();
        let mine = tile.add(first as usize).cast::<MaybeUninit<T>>();
        #[unroll]
        for item in 0..Sizes::<T>::ITEMS {
            items[item] = mine.add(item).read();
        }
        // Odd-even transposition, which is stable since it swaps only neighbours.
        #[unroll(1)]
        for _ in 0..Sizes::<T>::ITEMS.div_ceil(2) {
            #[unroll]
            for step in 0..Sizes::<T>::ITEMS - 1 {
                let half = Sizes::<T>::ITEMS / 2;
                let item = if step < half { 2 * step } else { 2 * (step - half) + 1 };
                let (a, b) = (items[item], items[item + 1]);
                let swaps =
                    (item as u32 + 1) < own && is_less(b.assume_init_ref(), a.assume_init_ref());
                (items[item], items[item + 1]) = if swaps { (b, a) } else { (a, b) };
            }
        }
        #[unroll]
        for item in 0..Sizes::<T>::ITEMS {
            mine.add(item).write(items[item]);
        }
        thread::sync_threads();
        let mut threads = 1;
        #[unroll(1)]
        while threads * (Sizes::<T>::ITEMS as u32) < count {
            let run = threads * Sizes::<T>::ITEMS as u32;
            let start = ((rank & !(2 * threads - 1)) * Sizes::<T>::ITEMS as u32).min(count);
            let left = run.min(count - start);
            merge_in_tile(start, (left, run.min(count - start - left)), &is_less);
            threads *= 2;
        }
        copy_tile(
            count,
            |index| tile.add(index as usize),
            if to_spare { spare.add(start) } else { data },
        );
    }
}

/// The start and the lengths of the two runs that a pass merges into this tile.
#[inline(always)]
fn pair_of<T>(tile: usize, pass: u32, len: usize) -> (usize, (usize, usize)) {
    let (start, run) =
        ((tile >> (pass + 1) << (pass + 1)) * Sizes::<T>::TILE, Sizes::<T>::TILE << pass);
    let left = run.min(len - start);
    (start, (left, run.min(len - start - left)))
}

/// # Safety
/// There is a cut for each tile. `from` is set, unless a pass has failed.
#[kernel(block = 64)]
unsafe fn find_cuts<T: DeviceData, F: Fn(&T, &T) -> bool + Sync>(
    from: *const [T],
    pass: u32,
    is_less: F,
    failed_pass: &u64,
    cuts: cuda_std::Output<u64>,
) {
    for (tile, cut) in cuts {
        let (start, runs) = pair_of::<T>(tile, pass, from.len());
        let diagonal = tile * Sizes::<T>::TILE - start;
        *cut = match *failed_pass {
            // SAFETY: as the caller promises.
            NONE => unsafe {
                cut_runs(from.cast::<T>().add(start), runs, diagonal, &is_less) as u64
            },
            _ => NONE,
        };
    }
}

/// # Safety
/// There is a block for each tile, with `Sizes::SHARED`. The cuts are this pass's, and `to` is as long as `from`.
#[kernel(block = THREADS)]
unsafe fn merge_tiles<T: DeviceData, F: Fn(&T, &T) -> bool + Sync>(
    from: *const [T],
    to: *mut T,
    pass: u32,
    is_less: F,
    cuts: &[u64],
    failed_pass: &AtomicU64,
) {
    let (tile, index) = (shared::dynamic_shared_mem::<T>(), thread::block_idx_x() as usize);
    let (start, (left, right)) = pair_of::<T>(index, pass, from.len());
    let diagonal = index * Sizes::<T>::TILE - start;
    let count = (left + right - diagonal).min(Sizes::<T>::TILE);
    // SAFETY: as the caller promises. Each cut is within both runs, so what lies between two in order is too.
    unsafe {
        let cut = *cuts.get_unchecked(index) as usize;
        let next = if diagonal + count == left + right {
            left
        } else {
            *cuts.get_unchecked(index + 1) as usize
        };
        if cut > next || next > left || next - cut > count {
            if thread::thread_idx_x() == 0 {
                failed_pass.fetch_min(pass.into(), Relaxed);
            }
            return;
        }
        let (from, count, from_left) =
            (from.cast::<T>().add(start), count as u32, (next - cut) as u32);
        let (a, b) = (from.add(cut), from.add(left + diagonal - next));
        copy_tile(count, |index| if index < from_left { a } else { b }.add(index as usize), tile);
        thread::sync_threads();
        merge_in_tile(0, (from_left, count - from_left), &is_less);
        copy_tile(count, |index| tile.add(index as usize), to.add(start + diagonal));
    }
}

/// # Safety
/// `spare` is as long as `data`, and all the passes have run.
#[kernel(block = THREADS)]
unsafe fn recover<T: DeviceData>(data: *mut [T], spare: *const T, passes: u32, failed_pass: &u64) {
    if *failed_pass != NONE && (u64::from(passes) - *failed_pass) % 2 == 1 {
        for index in grid::stride(data.len()) {
            // SAFETY: as the caller promises, and the failed pass's input is whole.
            unsafe { data.cast::<T>().add(index).write(spare.add(index).read()) }
        }
    }
}

/// Panics if `T` has more than `LARGEST_MERGED` bytes.
pub fn merge_sort<T: DeviceData>(
    device: &Device,
    mut data: ViewMut<T>,
    is_less: &(impl Fn(&T, &T) -> bool + Sync),
) -> Result<()> {
    assert!(size_of::<T>() <= LARGEST_MERGED);
    if data.len() < 2 {
        return Ok(());
    }
    let tiles = data.len().div_ceil(Sizes::<T>::TILE);
    let passes = tiles.next_power_of_two().ilog2();
    let shape = Launch::new(tiles, THREADS).shared_bytes(Sizes::<T>::SHARED);
    // SAFETY: each launch reads only what the one before has set, and is as its kernel asks.
    unsafe {
        let mut spare = device.uninitialised::<T>(if passes > 0 { data.len() } else { 0 })?;
        let mut scratch = device.uninitialised::<u64>(1 + tiles)?;
        let (mut failed, mut cuts) = scratch.split_at_mut(1);
        device.with(shape).sort_tiles(
            data.view_mut(..),
            &mut spare,
            passes % 2 == 1,
            is_less,
            failed.view_mut(..),
        )?;
        for pass in 0..passes {
            let (from, to) = match (passes - pass) % 2 {
                1 => (spare.view(..), data.view_mut(..)),
                _ => (data.view(..), spare.view_mut(..)),
            };
            device.find_cuts(from, pass, is_less, failed.view(..), cuts.view_mut(..))?;
            device.with(shape).merge_tiles(
                from,
                to,
                pass,
                is_less,
                cuts.view(..),
                failed.view_mut(..),
            )?;
        }
        if passes > 0 {
            device.with(Launch::new(tiles.min(128), THREADS)).recover(
                data,
                &spare,
                passes,
                failed.view(..),
            )?;
        }
    }
    Ok(())
}
