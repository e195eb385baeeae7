//! Reduction in the items' order. Each warp has a contiguous span, and a second launch combines the blocks' totals.

use super::{
    lanes::{ballot, from_later, from_partner, lane, reduce_lanes},
    look_back::join,
    source::{Run, Source},
    target::{New, Target},
    tile::{Items, Layout, Part, rows_of, run_of, unset},
    tuning::{LONG_RUN_BYTES, REDUCE_BLOCKS, SPAN_BYTES, THREADS, WARPS, reduce_bytes},
};
use crate::{Device, Launch, Result, View, ViewMut};
use cuda_std::{DeviceData, device, kernel, shared, thread, warp};
use std::{marker::PhantomData, mem::MaybeUninit, ops::Range};

/// Items are combined as they arrive, so their size does not count.
pub struct Shape<S>(PhantomData<S>);

impl<S: Source> Run for Shape<S> {
    const RUN: usize = run_of(S::BYTES.1, LONG_RUN_BYTES);
}

impl<S: Source> Layout for Shape<S> {
    const ROWS: usize = rows_of(S::BYTES.0, reduce_bytes(S::BYTES.0), Self::RUN);
}

/// In lane 0, `total` and the items in `range` combined. In the other lanes, `total`.
///
/// # Safety
/// The whole warp calls it with one range, which is in bounds.
#[device]
#[inline(always)]
pub unsafe fn fold_warp<L: Layout, T: Copy>(
    source: &impl Source<Item = T>,
    Range { mut start, end }: Range<usize>,
    mut total: Option<T>,
    operator: &impl Fn(T, T) -> T,
) -> Option<T> {
    #[unroll(1)]
    while start < end {
        let (part, mut runs) = (Part::<L>::new(start, end), unset::<T>());
        // SAFETY: as the caller promises. A run's first item comes first, and a lane that has any has that one.
        unsafe {
            part.load(
                source,
                #[inline(always)]
                |item, value| {
                    let run = &mut runs[item / L::RUN];
                    run.write(if item % L::RUN == 0 {
                        value
                    } else {
                        operator(run.assume_init(), value)
                    });
                },
            );
            let count = part.count.div_ceil(L::RUN as u32);
            // Single words take so few shuffles that it is better if the rows do not wait for each other.
            if const { size_of::<T>() <= 4 } {
                #[unroll]
                for row in 0..L::ROWS {
                    let lanes = count.saturating_sub(32 * row as u32).min(32);
                    let of_row = reduce_lanes::<T, 5>(runs[row], lanes, operator);
                    if lane() == 0 && lanes > 0 {
                        total = Some(join(total, of_row.assume_init(), operator));
                    }
                }
            } else {
                let of_part = reduce_rows::<L, T>(runs, count, operator);
                if lane() == 0 {
                    total = Some(join(total, of_part.assume_init(), operator));
                }
            }
        }
        start += L::PART;
    }
    total
}

/// In lane 0, the first `count` values combined, of which each lane has one in each row.
///
/// Partners exchange one row of each pair, so that a shuffle serves two rows. Each lane is soon left with one, and eight
/// rows take 12 shuffles in place of 40.
///
/// ```text
/// lane 0   a0 b0   ->   a0+a1   ->   a0+a1+a2+a3 ...   ->   a + b
/// lane 1   a1 b1        b0+b1        b0+b1+b2+b3 ...
/// ```
///
/// # Safety
/// The whole warp calls it with one count, and those values are set.
#[device]
#[inline(always)]
unsafe fn reduce_rows<L: Layout, T: Copy>(
    mut rows: Items<T>,
    count: u32,
    operator: &impl Fn(T, T) -> T,
) -> MaybeUninit<T> {
    let width = const { L::ROWS.next_power_of_two() as u32 };
    // SAFETY: as the caller promises. Where a stretch has a value that is set, so have all before it.
    unsafe {
        let joined = |earlier: MaybeUninit<T>, later: MaybeUninit<T>, exists: bool| match exists {
            true => MaybeUninit::new(operator(earlier.assume_init(), later.assume_init())),
            false => earlier,
        };
        #[unroll]
        for step in 0..5 {
            let distance = 1 << step;
            if distance < width {
                let (is_later, low) = (lane() & distance != 0, lane() % (2 * distance));
                #[unroll]
                for pair in 0..const { L::ROWS.next_power_of_two() / 2 } {
                    if pair < (width >> (step + 1)) as usize {
                        let (even, odd) = (rows[2 * pair], rows[2 * pair + 1]);
                        let theirs = from_partner(if is_later { even } else { odd }, distance);
                        let (earlier, later) =
                            if is_later { (theirs, odd) } else { (even, theirs) };
                        let row = pair as u32 * 2 * distance + low;
                        rows[pair] =
                            joined(earlier, later, 32 * row + lane() - low + distance < count);
                    }
                }
            } else {
                let (row, later) = (lane() % width, lane() - lane() % width + distance);
                let exists = later < 32 && 32 * row + later < count;
                rows[0] = joined(rows[0], from_later(rows[0], distance), exists);
            }
        }
        #[unroll]
        for step in 0..const { L::ROWS.next_power_of_two().ilog2() } {
            let exists = 32 * (lane() + (1 << step)) < count;
            rows[0] = joined(rows[0], from_later(rows[0], 1 << step), exists);
        }
    }
    rows[0]
}

/// In thread 0, the totals of the block's `2^STEPS` warps combined.
///
/// # Safety
/// The whole block calls it once, with a `T` of shared memory for each warp. The first few warps each have a total, in
/// lane 0, and `has_total` says which.
#[inline(always)]
pub unsafe fn fold_block<T: Copy, const STEPS: u32>(
    total: Option<T>,
    has_total: impl Fn(usize) -> bool,
    operator: &impl Fn(T, T) -> T,
) -> Option<T> {
    let totals = shared::dynamic_shared_mem::<MaybeUninit<T>>();
    // SAFETY: as the caller promises. Each slot has one writer, and a barrier before its readers.
    unsafe {
        if let (0, Some(total)) = (lane(), total) {
            totals.add(warp::rank() as usize).write(MaybeUninit::new(total));
        }
        thread::sync_threads();
        if warp::rank() > 0 {
            return None;
        }
        let own = lane() as usize % (1 << STEPS);
        let warps = ballot(has_total(own)).trailing_ones().min(1 << STEPS);
        let total = reduce_lanes::<T, STEPS>(totals.add(own).read(), warps, operator);
        (lane() == 0 && warps > 0).then(|| total.assume_init())
    }
}

/// Each warp takes `span` items, and each block writes `finish` of their total.
///
/// # Safety
/// `out` has a value for each block, and the shared memory a `T` for each warp.
#[kernel(block = THREADS)]
unsafe fn reduce_spans<T, R, S, G, Op, F>(
    source: G,
    span: usize,
    operator: Op,
    finish: F,
    out: *mut R,
) where
    T: DeviceData,
    R: DeviceData,
    S: Source<Item = T>,
    G: Fn() -> S + Sync,
    Op: Fn(T, T) -> T + Sync,
    F: Fn(Option<T>) -> R + Sync,
{
    let (source, block, warp) = (source(), thread::block_idx_x() as usize, warp::rank() as usize);
    let start_of = |warp: usize| (block * WARPS + warp) * span;
    let range = start_of(warp)..source.length().min(start_of(warp + 1));
    // SAFETY: as the caller promises, and the warps that have items come first.
    unsafe {
        let total = fold_warp::<Shape<S>, T>(&source, range, None, &operator);
        let total = fold_block::<T, { WARPS.ilog2() }>(
            total,
            |warp| start_of(warp) < source.length(),
            &operator,
        );
        if thread::thread_idx_x() == 0 {
            out.add(block).write(finish(total));
        }
    }
}

/// Gives `finish` of the items combined, or of `None` if there are none.
pub fn reduce<T: DeviceData, R: DeviceData, S: Source<Item = T>, O: Target<R>>(
    device: &Device,
    source: &S,
    operator: &(impl Fn(T, T) -> T + Sync),
    finish: &(impl Fn(Option<T>) -> R + Sync),
    out: O,
) -> Result<O::Made> {
    let len = source.length();
    let span = len.div_ceil(REDUCE_BLOCKS * WARPS).min(SPAN_BYTES / S::BYTES.0.max(1));
    let span = span
        .max(len.div_ceil(16 * REDUCE_BLOCKS * WARPS))
        .max(1)
        .next_multiple_of(Shape::<S>::PART);
    let blocks = len.div_ceil(span * WARPS);
    // SAFETY: the first launch's blocks cover the source, and all have items. The second has one block.
    unsafe {
        out.write(device, 1, |out| {
            let totals = New.write(device, blocks, |totals| match blocks {
                0 => Ok(()),
                _ => launch(
                    device,
                    source,
                    span,
                    operator,
                    &|total: Option<T>| total.unwrap_unchecked(),
                    totals,
                ),
            })?;
            let span = blocks.div_ceil(WARPS).next_multiple_of(Shape::<View<T>>::PART);
            launch(device, &totals.view(..), span, operator, finish, out)
        })
    }
}

/// With a block for each value of `out`.
fn launch<T: DeviceData, R: DeviceData, S: Source<Item = T>>(
    device: &Device,
    source: &S,
    span: usize,
    operator: &(impl Fn(T, T) -> T + Sync),
    finish: &(impl Fn(Option<T>) -> R + Sync),
    out: ViewMut<R>,
) -> Result<()> {
    let shape = Launch::new(out.len(), THREADS).shared_bytes(WARPS * size_of::<T>());
    // SAFETY: the shape is as the kernel asks.
    unsafe { device.with(shape).reduce_spans(move || source, span, operator, finish, out) }
}
