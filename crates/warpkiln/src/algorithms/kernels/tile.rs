//! How a warp holds its part of a block's tile in registers.
//!
//! A lane has a *run* of consecutive items, which is usually one 16-byte load. The 32 runs side by side are a *row*,
//! and a warp's part is several rows. So loads and stores are coalesced with no transpose through shared memory.
//!
//! ```text
//!          lane 0        lane 1            lane 31
//! row 0    0 1 2 3       4 5 6 7      ...  124 .. 127      a lane's items 0 to 3
//! row 1    128 .. 131    132 .. 135   ...  252 .. 255      its items 4 to 7
//! ```

use super::{
    lanes::lane,
    source::{Aligned, LONGEST_RUN, Place, Run, Source, copy_run},
    tuning::{PREFETCH_BYTES, WARPS, larger, smaller},
};
use cuda_std::{device, thread, warp};
use std::{marker::PhantomData, mem::MaybeUninit};

/// A lane's items have a bit each in a `u32`.
pub const MOST_ITEMS: usize = 32;

/// Stable Rust cannot size an array by a type. The elements that a layout leaves unused take no registers.
pub type Items<T> = [MaybeUninit<T>; MOST_ITEMS];

#[inline(always)]
pub fn unset<T: Copy>() -> Items<T> {
    [MaybeUninit::uninit(); MOST_ITEMS]
}

/// Ends the slow side of a branch. LLVM would otherwise merge the two sides' last accesses, and lose their width.
#[inline(always)]
pub fn keep_apart() {
    std::hint::black_box(());
}

pub trait Layout: Run {
    const ROWS: usize;
    /// The items of a lane, a row, a warp and a block.
    const ITEMS: usize = Self::RUN * Self::ROWS;
    const ROW: usize = 32 * Self::RUN;
    const PART: usize = 32 * Self::ITEMS;
    const TILE: usize = WARPS * Self::PART;
}

/// The longest run of values of this size within `bytes`.
pub const fn run_of(size: usize, bytes: usize) -> usize {
    smaller(1 << larger(bytes / larger(size, 1), 1).ilog2(), LONGEST_RUN)
}

/// The rows of values of this size that come to about `bytes` in a lane. A register holds one, however small.
pub const fn rows_of(size: usize, bytes: usize, run: usize) -> usize {
    larger(smaller(bytes / larger(size, 4), MOST_ITEMS) / run, 1)
}

/// For reading `S` and keeping a `T` of each item, with about `BYTES` in a lane.
pub struct Fitted<S, T, const BYTES: usize>(PhantomData<(S, T)>);

impl<S: Source, T, const BYTES: usize> Run for Fitted<S, T, BYTES> {
    const RUN: usize = run_of(larger(S::BYTES.1, size_of::<T>()), 16);
}

impl<S: Source, T, const BYTES: usize> Layout for Fitted<S, T, BYTES> {
    const ROWS: usize = rows_of(larger(S::BYTES.0, size_of::<T>()), BYTES, Self::RUN);
}

/// The items that a warp works on.
pub struct Part<L> {
    pub start: usize,
    /// It is less than `L::PART` only at the input's end.
    pub count: u32,
    /// How many of this lane's items exist.
    pub own: u32,
    layout: PhantomData<L>,
}

impl<L: Layout> Part<L> {
    #[inline(always)]
    pub fn new(start: usize, end: usize) -> Self {
        let count = end.saturating_sub(start).min(L::PART) as u32;
        let (run, row) = (L::RUN as u32, L::ROW as u32);
        let own = count / row * run + (count % row).saturating_sub(lane() * run).min(run);
        Self { start, count, own, layout: PhantomData }
    }

    /// This warp's, where each block has one tile.
    #[inline(always)]
    pub fn of_warp(end: usize) -> Self {
        Self::new(thread::block_idx_x() as usize * L::TILE + warp::rank() as usize * L::PART, end)
    }

    #[inline(always)]
    pub fn has(&self, item: usize) -> bool {
        (item as u32) < self.own
    }

    /// A bit for each of this lane's items that exists.
    #[inline(always)]
    pub fn mask(&self) -> u32 {
        ((1u64 << self.own) - 1) as u32
    }

    /// The distance of one of this lane's items from the start.
    #[inline(always)]
    pub fn offset(item: usize) -> u32 {
        lane() * L::RUN as u32 + (item / L::RUN * L::ROW + item % L::RUN) as u32
    }

    /// Its index in the input. The constant comes last, so that it becomes a load's offset.
    #[inline(always)]
    fn index(&self, item: usize) -> usize {
        self.start + Self::offset(0) as usize + (item / L::RUN * L::ROW + item % L::RUN)
    }

    #[inline(always)]
    fn is_whole(&self) -> bool {
        self.count as usize == L::PART && self.start.is_multiple_of(L::RUN)
    }

    /// Has the part of a later block on its way into the cache. Memory then stays busy while blocks wait for each other.
    #[inline(always)]
    pub fn prefetch_later<S: Source>(&self, source: &S) {
        let start =
            self.start + const { PREFETCH_BYTES / larger(S::BYTES.0, 1) / L::TILE * L::TILE };
        if lane() == 0 && start + L::PART <= source.length() {
            // SAFETY: they are in bounds.
            unsafe { source.prefetch(start, L::PART as u32) }
        }
    }

    /// Calls `each` with this lane's items that exist, and their numbers.
    ///
    /// # Safety
    /// The part's `end` is at most the source's length.
    #[inline(always)]
    pub unsafe fn load<S: Source>(&self, source: &S, each: impl FnMut(usize, S::Item)) {
        // SAFETY: as the caller promises.
        unsafe {
            if self.is_whole() && source.is_aligned() {
                self.read::<S, true>(source, each);
            } else {
                self.read::<S, false>(source, each);
                keep_apart();
            }
        }
    }

    #[device]
    #[inline(always)]
    unsafe fn read<S: Source, const WHOLE: bool>(
        &self,
        source: &S,
        mut each: impl FnMut(usize, S::Item),
    ) {
        let mut raw = unset();
        #[unroll]
        for row in 0..L::ROWS {
            let first = row * L::RUN;
            let at = Place { index: self.index(first), count: self.own as i32 - first as i32 };
            // SAFETY: as `load` has checked.
            unsafe { source.read::<L, WHOLE>(at, |item, read| _ = raw[first + item].write(read)) }
        }
        #[unroll]
        for item in 0..L::ITEMS {
            if WHOLE || self.has(item) {
                // SAFETY: it exists, so it was read.
                each(item, source.item(unsafe { raw[item].assume_init() }, self.index(item)));
            }
        }
    }

    /// Writes each item that exists at its own index.
    ///
    /// # Safety
    /// `out` has room up to the part's `end`, and no other warp has these indices.
    #[device]
    #[inline(always)]
    pub unsafe fn store<T: Copy>(&self, items: &Items<T>, out: *mut T) {
        let is_whole = self.is_whole() && out.addr().is_multiple_of(16);
        let out = out.cast::<MaybeUninit<T>>().wrapping_add(self.start + Self::offset(0) as usize);
        if is_whole {
            #[unroll]
            for row in 0..L::ROWS {
                let mut run = Aligned::new();
                #[unroll]
                for item in 0..L::RUN {
                    run.0[item] = items[row * L::RUN + item];
                }
                // SAFETY: as the caller promises, and the run is aligned.
                unsafe { copy_run::<_, L>(run.0.as_ptr(), out.add(row * L::ROW)) }
            }
        } else {
            #[unroll]
            for item in 0..L::ITEMS {
                if self.has(item) {
                    // SAFETY: as the caller promises.
                    unsafe { out.add(item / L::RUN * L::ROW + item % L::RUN).write(items[item]) }
                }
            }
            keep_apart();
        }
    }
}
