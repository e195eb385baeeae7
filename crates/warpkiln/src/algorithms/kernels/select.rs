//! Stream compaction in one pass: the items that are flagged, in their order.

use super::{
    lanes::{from_lane, lane, opaque, scan_lanes, sync_warp},
    look_back::{self, carry_in},
    source::{Source, write_whole},
    target::{Target, ToHost, check_room, shorten},
    tile::{Fitted, Items, Layout, MOST_ITEMS, Part, unset},
    tuning::{SELECT_BLOCKS, SELECT_BYTES, THREADS, WARPS, smaller},
};
use crate::{Buffer, Device, Launch, Result, ViewMut};
use cuda_std::{DeviceData, device, kernel, shared, thread, warp};
use std::{marker::PhantomData, mem::MaybeUninit, ops::Range};

type Shape<S, T> = Fitted<S, T, SELECT_BYTES>;

/// Where some of a warp's items come, once the others are left out.
pub struct Ranks<L> {
    /// Which of this lane's items they are.
    mask: u32,
    /// For each row, how many come before this lane's run.
    starts: [u32; MOST_ITEMS],
    pub total: u32,
    layout: PhantomData<L>,
}

impl<L: Layout> Ranks<L> {
    /// The counts of several rows share a word, and so a scan.
    const BITS: usize = if L::ROW < 256 { 8 } else { 16 };
    const FIELDS: usize = 32 / Self::BITS;

    /// # Safety
    /// The whole warp calls it.
    #[device]
    #[inline(always)]
    pub unsafe fn new(mask: u32) -> Self {
        // Otherwise LLVM keeps the mask's parts, each in a register.
        let (mask, mut starts, mut total) = (opaque(mask), [0; MOST_ITEMS], 0);
        #[unroll]
        for word in 0..const { L::ROWS.div_ceil(Self::FIELDS) } {
            let mut own = 0;
            #[unroll]
            for field in 0..Self::FIELDS {
                let row = word * Self::FIELDS + field;
                if row < L::ROWS {
                    own |= (mask >> (row * L::RUN) & ((1 << L::RUN) - 1)).count_ones()
                        << (field * Self::BITS);
                }
            }
            // SAFETY: all lanes are here, and have a value.
            let (before, all) = unsafe {
                let scanned = scan_lanes::<u32, 5>(MaybeUninit::new(own), lane(), &|a, b| a + b);
                (scanned.assume_init() - own, from_lane(scanned, 31).assume_init())
            };
            #[unroll]
            for field in 0..Self::FIELDS {
                let of = |counts: u32| counts >> (field * Self::BITS) & ((1 << Self::BITS) - 1);
                starts[word * Self::FIELDS + field] = total + of(before);
                total += of(all);
            }
        }
        Self { mask, starts, total, layout: PhantomData }
    }

    /// Those of the part's other items.
    #[device]
    #[inline(always)]
    fn others(&self, part: &Part<L>) -> Self {
        let mut starts = [0; MOST_ITEMS];
        #[unroll]
        for row in 0..L::ROWS {
            starts[row] = Part::<L>::offset(row * L::RUN) - self.starts[row];
        }
        Self {
            mask: part.mask() & !self.mask,
            starts,
            total: part.count - self.total,
            layout: PhantomData,
        }
    }

    /// Whether values go through shared memory, since their stores would not coalesce otherwise.
    const fn is_staged<T>() -> bool {
        L::RUN > 1
            || size_of::<T>() <= 64
                && align_of::<T>() >= 4
                && align_of::<T>() < smaller(size_of::<T>(), 16)
    }

    /// The shared memory that a block needs to [`Self::write`] such values.
    pub const fn shared_bytes<T>() -> usize {
        if Self::is_staged::<T>() { L::TILE * size_of::<T>() } else { 0 }
    }

    /// Writes each item at its rank, if that is at least `skip`.
    ///
    /// # Safety
    /// The items are set, and `to` is this warp's from `skip` to `total`.
    #[device]
    #[inline(always)]
    unsafe fn put<T: Copy>(&self, items: &Items<T>, skip: u32, to: *mut T) {
        #[unroll]
        for row in 0..L::ROWS {
            let mut rank = self.starts[row];
            #[unroll]
            for item in 0..L::RUN {
                let item = row * L::RUN + item;
                if self.mask & 1 << item != 0 {
                    if rank >= skip {
                        // SAFETY: as the caller promises. The ranks are distinct, and below the total.
                        unsafe { write_whole(to.wrapping_add(rank as usize), items[item]) }
                    }
                    rank += 1;
                }
            }
        }
    }

    /// [`Self::put`] to `out`, through `stage` if that is faster.
    ///
    /// # Safety
    /// The whole warp calls it. `out` is as for `put`, and `stage` has room for the warp's part.
    #[inline(always)]
    pub unsafe fn write<T: Copy>(&self, items: &Items<T>, skip: u32, stage: *mut T, out: *mut T) {
        // SAFETY: as the caller promises.
        unsafe {
            if const { !Self::is_staged::<T>() } {
                return self.put(items, skip, out);
            }
            self.put(items, 0, stage);
            sync_warp();
            flush(stage, out, skip..self.total);
            sync_warp();
        }
    }
}

/// Copies these indices with the whole warp. Values that take several stores go word by word.
///
/// # Safety
/// They are in bounds on both sides.
#[inline(always)]
unsafe fn flush<T: Copy>(stage: *const T, out: *mut T, indices: Range<u32>) {
    #[device]
    #[inline(always)]
    unsafe fn copy<W>(stage: *const MaybeUninit<W>, out: *mut MaybeUninit<W>, indices: Range<u32>) {
        // Each store then starts a cache line.
        let skew = (out.addr() / size_of::<W>().max(1)) as u32 % 32;
        #[unroll(4)]
        for step in 0..(indices.end + skew).div_ceil(32) {
            let index = (step * 32 + lane()).wrapping_sub(skew);
            if indices.contains(&index) {
                // SAFETY: as the caller promises.
                unsafe {
                    write_whole(
                        out.wrapping_add(index as usize).cast(),
                        stage.add(index as usize).read(),
                    )
                }
            }
        }
    }

    let words = size_of::<T>() as u32 / 4;
    // SAFETY: as the caller promises, and a type of that alignment is whole words.
    unsafe {
        match const { align_of::<T>() >= 4 && align_of::<T>() < smaller(size_of::<T>(), 16) } {
            true => {
                copy::<u32>(stage.cast(), out.cast(), indices.start * words..indices.end * words)
            }
            false => copy::<T>(stage.cast(), out.cast(), indices),
        }
    }
}

/// This warp's room for [`Ranks::write`], after the shared memory that a look-back of `C` takes.
#[inline(always)]
pub fn stage<L: Layout, C>(size: usize) -> *mut u8 {
    let offset = look_back::shared_bytes::<C>() + warp::rank() as usize * L::PART * size;
    shared::dynamic_shared_mem::<C>().cast::<u8>().wrapping_add(offset)
}

/// # Safety
/// The launch and `statuses` are from [`prepare`]. The outputs are as long as the source.
#[inline(always)]
unsafe fn select_tile<T: Copy, S: Source<Item = (bool, T)>>(
    source: S,
    statuses: *mut u64,
    (accepted, rejected): (*mut T, Option<*mut T>),
    count: *mut usize,
) {
    let (part, mut items, mut mask) = (Part::<Shape<S, T>>::of_warp(source.length()), unset(), 0);
    part.prefetch_later(&source);
    // SAFETY: as the caller promises. Each item has one flag, so the warps' outputs fit together.
    unsafe {
        part.load(
            &source,
            #[inline(always)]
            |item, (is_accepted, value)| {
                mask |= u32::from(is_accepted) << item;
                items[item].write(value);
            },
        );
        let ranks = Ranks::<Shape<S, T>>::new(mask);
        let (is_staged, passed) = (const { Ranks::<Shape<S, T>>::is_staged::<T>() }, ranks.total);
        let stage = stage::<Shape<S, T>, usize>(size_of::<T>()).cast::<T>();
        let before = carry_in(
            statuses,
            MaybeUninit::new(passed as usize),
            WARPS as u32,
            &|a, b| a + b,
            #[inline(always)]
            || {
                if is_staged {
                    ranks.put(&items, 0, stage);
                    if rejected.is_some() {
                        ranks.others(&part).put(&items, 0, stage.add(passed as usize));
                    }
                }
            },
        )
        .unwrap_or(0);
        if thread::block_idx_x() + 1 == thread::grid_dim_x()
            && thread::thread_idx_x() as usize == THREADS - 1
        {
            count.write(before + passed as usize);
        }
        match is_staged {
            true => flush(stage, accepted.add(before), 0..passed),
            false => ranks.put(&items, 0, accepted.add(before)),
        }
        if let Some(rejected) = rejected.map(|rejected| rejected.wrapping_add(part.start - before))
        {
            match is_staged {
                true => flush(stage.add(passed as usize), rejected, 0..part.count - passed),
                false => ranks.others(&part).put(&items, 0, rejected),
            }
        }
    }
}

/// # Safety
/// As for [`select_tile`].
#[kernel(block = THREADS, min_blocks = SELECT_BLOCKS)]
unsafe fn filter_tiles<T: DeviceData, S: Source<Item = (bool, T)>, G: Fn() -> S + Sync>(
    source: G,
    statuses: *mut u64,
    out: *mut T,
    count: *mut usize,
) {
    // SAFETY: as the caller promises.
    unsafe { select_tile(source(), statuses, (out, None), count) }
}

/// # Safety
/// As for [`select_tile`].
#[kernel(block = THREADS, min_blocks = SELECT_BLOCKS)]
unsafe fn partition_tiles<T: DeviceData, S: Source<Item = (bool, T)>, G: Fn() -> S + Sync>(
    source: G,
    statuses: *mut u64,
    accepted: *mut T,
    rejected: *mut T,
    count: *mut usize,
) {
    // SAFETY: as the caller promises.
    unsafe { select_tile(source(), statuses, (accepted, Some(rejected)), count) }
}

fn prepare<T, S: Source>(device: &Device, source: &S) -> Result<(Launch, Buffer<u64>)> {
    let tiles = source.length().div_ceil(Shape::<S, T>::TILE).max(1);
    let bytes = look_back::shared_bytes::<usize>() + Ranks::<Shape<S, T>>::shared_bytes::<T>();
    Ok((
        Launch::new(tiles, THREADS).shared_bytes(bytes),
        look_back::statuses::<usize>(device, tiles)?,
    ))
}

pub fn filter_into<T: DeviceData, S: Source<Item = (bool, T)>, O: Target<usize>>(
    device: &Device,
    source: &S,
    out: ViewMut<T>,
    count: O,
) -> Result<O::Made> {
    check_room(&out, source.length())?;
    let (shape, mut statuses) = prepare::<T, S>(device, source)?;
    // SAFETY: there is room, and the last thread sets the count.
    unsafe {
        count.write(device, 1, |count| {
            device.with(shape).filter_tiles(move || source, &mut statuses, out, count)
        })
    }
}

pub fn partition_into<T: DeviceData, S: Source<Item = (bool, T)>, O: Target<usize>>(
    device: &Device,
    source: &S,
    (accepted, rejected): (ViewMut<T>, ViewMut<T>),
    count: O,
) -> Result<O::Made> {
    check_room(&accepted, source.length())?;
    check_room(&rejected, source.length())?;
    let (shape, mut statuses) = prepare::<T, S>(device, source)?;
    // SAFETY: there is room, and the last thread sets the count.
    unsafe {
        count.write(device, 1, |count| {
            device.with(shape).partition_tiles(
                move || source,
                &mut statuses,
                accepted,
                rejected,
                count,
            )
        })
    }
}

pub fn filter<T: DeviceData, S: Source<Item = (bool, T)>>(
    device: &Device,
    source: &S,
) -> Result<Buffer<T>> {
    // SAFETY: only the values that the kernel sets are kept.
    let mut out = unsafe { device.uninitialised(source.length()) }?;
    let count = filter_into(device, source, out.view_mut(..), ToHost)?;
    shorten(out, count)
}

pub fn partition<T: DeviceData, S: Source<Item = (bool, T)>>(
    device: &Device,
    source: &S,
) -> Result<(Buffer<T>, Buffer<T>)> {
    let len = source.length();
    // SAFETY: only the values that the kernel sets are kept.
    let (mut accepted, mut rejected) =
        unsafe { (device.uninitialised(len)?, device.uninitialised(len)?) };
    let count =
        partition_into(device, source, (accepted.view_mut(..), rejected.view_mut(..)), ToHost)?;
    Ok((shorten(accepted, count)?, shorten(rejected, len - count)?))
}
