//! Segments that are given by their offsets.
//!
//! A reduction's work is shared out by length. A lane takes a short segment and a warp a longer one, or if they are few
//! and long, a block takes each. Before that, a launch of its own reduces each aligned *chunk* that lies within one
//! segment, so that no warp is left with much.

use super::{
    lanes::{ballot, from_lane, lane},
    reduce::{Shape, fold_block, fold_warp},
    source::{Map, Run, Source, get},
    target::{New, Target, zeros},
    tile::{Fitted, Layout, rows_of, run_of},
    tuning::{LONG_RUN_BYTES, SEGMENT_WARPS, THREADS, WARPS, segment_registers, smaller},
};
use crate::{Buffer, Device, Error, Launch, Result, View, algorithms::Integer};
use cuda_std::{
    DeviceData,
    atomic::{AtomicU64, Ordering::Relaxed},
    device, grid, kernel, thread, warp,
};
use std::{marker::PhantomData, mem::MaybeUninit, ops::Range};

const CHUNK: usize = 4096;
/// For no more items than these, the launch for chunks would cost more than it is likely to save.
const MOST_FOR_A_WARP: usize = 1 << 16;
const MOST_FOR_A_BLOCK: usize = 1 << 20;
/// Fewer would leave a large GPU idle.
const FEWEST_WARPS: usize = 8192;
const LONGEST_FOR_A_LANE: usize = 32;
/// About how many items a warp should have.
const WARP_ITEMS: usize = 512;

/// Segments seldom start aligned, and are loaded item by item. A longer run would spread each load over too many lines.
struct InWarp<S>(PhantomData<S>);

impl<S: Source> Run for InWarp<S> {
    const RUN: usize = smaller(run_of(S::BYTES.0, 64), 4);
}

impl<S: Source> Layout for InWarp<S> {
    const ROWS: usize = rows_of(S::BYTES.0, 64, Self::RUN);
}

/// Eight items in a lane, if they are small.
struct InBlock<S>(PhantomData<S>);

impl<S: Source> Run for InBlock<S> {
    const RUN: usize = smaller(run_of(S::BYTES.0, LONG_RUN_BYTES), 4);
}

impl<S: Source> Layout for InBlock<S> {
    const ROWS: usize = smaller(rows_of(S::BYTES.0, 128, Self::RUN), 8 / Self::RUN);
}

#[inline(always)]
fn segment<I: Integer>(offsets: &[I], index: usize, len: usize) -> Range<usize> {
    let (start, end) = (offsets[index].index(), offsets[index + 1].index());
    assert!(start <= end && end <= len, "segment {index} is {start}..{end}, in {len} items");
    start..end
}

#[inline(always)]
fn warp_in_grid() -> usize {
    thread::block_idx_x() as usize * WARPS + warp::rank() as usize
}

/// # Safety
/// The source has as many whole chunks as there are totals.
#[kernel(block = THREADS)]
unsafe fn reduce_chunks<T, I, S, G, Op>(
    source: G,
    offsets: &[I],
    operator: Op,
    totals: *mut [Option<T>],
) where
    T: DeviceData,
    I: Integer,
    S: Source<Item = T>,
    G: Fn() -> S + Sync,
    Op: Fn(T, T) -> T + Sync,
{
    let chunk = warp_in_grid();
    if chunk >= totals.len() {
        return;
    }
    let (start, end) = (chunk * CHUNK, (chunk + 1) * CHUNK);
    // The lanes search together, for the first offset after the start.
    let (mut low, mut high) = (0, offsets.len());
    while low < high {
        let step = (high - low).div_ceil(32);
        let probe = low + (lane() as usize + 1) * step - 1;
        // SAFETY: the lanes have the same bounds.
        let passed = unsafe { ballot(probe < high && offsets[probe].index() <= start) };
        low += passed.trailing_ones() as usize * step;
        high = high.min(low + step - 1);
    }
    let is_inside = low > 0 && offsets.get(low).is_some_and(|next| next.index() >= end);
    // SAFETY: as the caller promises, and the lanes have found the same offset.
    unsafe {
        let range = start..if is_inside { end } else { start };
        let total = fold_warp::<Shape<S>, T>(&source(), range, None, &operator);
        if lane() == 0 {
            totals.cast::<Option<T>>().add(chunk).write(total);
        }
    }
}

/// As [`fold_warp`], with the totals of the chunks that lie in the range.
///
/// # Safety
/// As for that. `chunks` is empty, or has a total for each whole chunk.
#[device]
#[inline(always)]
unsafe fn fold_range<L: Layout, T: Copy, S: Source<Item = T>, C: Source<Item = T>>(
    (source, chunks): &(S, C),
    Range { mut start, end }: Range<usize>,
    mut total: Option<T>,
    operator: &impl Fn(T, T) -> T,
) -> Option<T> {
    // A loop, so that the items before the chunks and those after them share their code.
    #[unroll(1)]
    loop {
        let whole = start.div_ceil(CHUNK)..chunks.length().min(end / CHUNK);
        let stop = if whole.is_empty() { end } else { whole.start * CHUNK };
        // SAFETY: as the caller promises.
        unsafe {
            total = fold_warp::<L, T>(source, start..stop, total, operator);
            if whole.is_empty() {
                return total;
            }
            start = whole.end * CHUNK;
            total = fold_warp::<Fitted<C, u8, 16>, T>(chunks, whole, total, operator);
        }
    }
}

/// Each warp takes `each` segments, which is at most 32.
///
/// # Safety
/// `out` has a value for each segment. The chunks are as for [`fold_range`].
#[kernel(block = THREADS, min_blocks = 4)]
unsafe fn reduce_segments<T, I, S, G, C, H, Op>(
    sources: G,
    offsets: &[I],
    each: u32,
    initial: H,
    operator: Op,
    out: *mut T,
) where
    T: DeviceData,
    I: Integer,
    S: Source<Item = T>,
    C: Source<Item = T>,
    G: Fn() -> (S, C) + Sync,
    H: Fn() -> T + Sync,
    Op: Fn(T, T) -> T + Sync,
{
    let sources = sources();
    let len = sources.0.length();
    // SAFETY: as the caller promises. The ranges are checked, and a vote keeps the lanes together.
    unsafe {
        let first = warp_in_grid() * each as usize;
        let index = first + lane() as usize;
        let exists = lane() < each && index + 1 < offsets.len();
        let own = if exists { segment(offsets, index, len) } else { 0..0 };
        let is_long = own.len() > LONGEST_FOR_A_LANE;
        if exists && !is_long {
            let items = own.clone().map(|index| get(&sources.0, index));
            out.add(index).write(items.fold(initial(), &operator));
        }
        let mut long = ballot(is_long);
        while long != 0 {
            let owner = long.trailing_zeros();
            long &= long - 1;
            let (start, end) =
                from_lane(MaybeUninit::new((own.start, own.end)), owner).assume_init();
            let total =
                fold_range::<InWarp<S>, T, S, C>(&sources, start..end, Some(initial()), &operator);
            if let (0, Some(total)) = (lane(), total) {
                out.add(first + owner as usize).write(total);
            }
        }
    }
}

/// Each block takes one segment.
///
/// # Safety
/// As for [`reduce_segments`], and the shared memory has a `T` for each warp.
#[kernel(block = 32 * SEGMENT_WARPS, max_registers = segment_registers(size_of::<T>()))]
unsafe fn reduce_long_segments<T, I, S, G, C, H, Op>(
    sources: G,
    offsets: &[I],
    initial: H,
    operator: Op,
    out: *mut T,
) where
    T: DeviceData,
    I: Integer,
    S: Source<Item = T>,
    C: Source<Item = T>,
    G: Fn() -> (S, C) + Sync,
    H: Fn() -> T + Sync,
    Op: Fn(T, T) -> T + Sync,
{
    let (sources, index, warp) = (sources(), thread::block_idx_x() as usize, warp::rank() as usize);
    let Range { start, end } = segment(offsets, index, sources.0.length());
    let span = (end - start).div_ceil(SEGMENT_WARPS).next_multiple_of(InBlock::<S>::ROW);
    let start_of = |warp: usize| end.min(start + warp * span);
    // SAFETY: as the caller promises. The range is checked, and the warps that have items come first.
    unsafe {
        let range = start_of(warp)..start_of(warp + 1);
        let total = fold_range::<InBlock<S>, T, S, C>(&sources, range, None, &operator);
        let total = fold_block::<T, { SEGMENT_WARPS.ilog2() }>(
            total,
            |warp| start_of(warp) < end,
            &operator,
        );
        if thread::thread_idx_x() == 0 {
            out.add(index).write(total.into_iter().fold(initial(), &operator));
        }
    }
}

fn count_segments<I: Integer>(offsets: View<I>) -> Result<usize> {
    offsets.len().checked_sub(1).ok_or_else(|| {
        Error::Misuse(
            "there are no offsets\nhelp: give each segment's start, and then the last one's end"
                .into(),
        )
    })
}

pub fn segmented_reduce<T: DeviceData, I: Integer, S: Source<Item = T>, O: Target<T>>(
    device: &Device,
    source: &S,
    offsets: View<I>,
    initial: T,
    operator: &(impl Fn(T, T) -> T + Sync),
    out: O,
) -> Result<O::Made> {
    let (len, segments) = (source.length(), count_segments(offsets)?);
    let average = (len / segments.max(1)).max(1);
    let is_for_blocks =
        segments > 0 && average >= WARP_ITEMS && (segments < FEWEST_WARPS || average >= CHUNK);
    let most_without_chunks =
        if is_for_blocks && average < CHUNK { MOST_FOR_A_BLOCK } else { MOST_FOR_A_WARP };
    let chunks = if len > most_without_chunks { len / CHUNK } else { 0 };
    let with_warps = |warps: usize| device.with(Launch::new(warps.div_ceil(WARPS).max(1), THREADS));
    // SAFETY: there is a warp for each chunk, and a block or a lane for each segment.
    unsafe {
        out.write(device, segments, |out| {
            let totals = New.write(device, chunks, |totals| match chunks {
                0 => Ok(()),
                _ => with_warps(chunks).reduce_chunks(move || source, offsets, operator, totals),
            })?;
            let totals = &Map(totals.view(..), |total: Option<T>| {
                total.expect("the offsets must not decrease")
            });
            let (sources, initial) = (move || (source, totals), move || initial);
            if is_for_blocks {
                let shape = Launch::new(segments, 32 * SEGMENT_WARPS);
                return device
                    .with(shape.shared_bytes(SEGMENT_WARPS * size_of::<T>()))
                    .reduce_long_segments(sources, offsets, initial, operator, out);
            }
            let each = (WARP_ITEMS / average).clamp(1, 32);
            with_warps(segments.div_ceil(each)).reduce_segments(
                sources,
                offsets,
                each as u32,
                initial,
                operator,
                out,
            )
        })
    }
}

#[kernel(block = THREADS)]
fn mark_starts<I: Integer>(offsets: &[I], len: usize, bits: &[AtomicU64]) {
    for index in grid::stride(offsets.len()) {
        let start = offsets[index].index();
        assert!(start <= len, "offset {index} is {start}, in {len} items");
        if index + 1 < offsets.len() {
            segment(offsets, index, len);
        }
        bits[start / 64].fetch_or(1 << (start % 64), Relaxed);
    }
}

/// A bit for each of `len` items, which is set at each offset.
pub fn segment_starts<I: Integer>(
    device: &Device,
    offsets: View<I>,
    len: usize,
) -> Result<Buffer<u64>> {
    count_segments(offsets)?;
    let mut bits = zeros::<u64>(device, len / 64 + 1)?;
    device.with(offsets.len()).mark_starts(offsets, len, &mut bits)?;
    Ok(bits)
}
