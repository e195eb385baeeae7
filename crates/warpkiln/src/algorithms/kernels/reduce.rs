//! Reduction in the items' order. Each warp has a contiguous span, and a second launch combines the blocks' totals.

use super::{
    lanes::{ballot, lane, reduce_lanes},
    look_back::join,
    source::{Run, Source},
    target::{New, Target},
    tile::{Layout, Part, rows_of, run_of, unset},
    tuning::{LONG_RUN_BYTES, REDUCE_BLOCKS, SPAN_BYTES, THREADS, WARPS, reduce_bytes},
};
use crate::{Device, Launch, Result, ViewMut};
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
            #[unroll]
            for row in 0..L::ROWS {
                let lanes =
                    part.count.saturating_sub((row * L::ROW) as u32).div_ceil(L::RUN as u32);
                let of_row = reduce_lanes::<T, 5>(runs[row], lanes.min(32), operator);
                if lane() == 0 && lanes > 0 {
                    total = Some(join(total, of_row.assume_init(), operator));
                }
            }
        }
        start += L::PART;
    }
    total
}

/// In thread 0, the warps' totals combined.
///
/// # Safety
/// The whole block calls it once, with a `T` of shared memory for each warp. The first few warps each have a total, in
/// lane 0, and `has_total` says which.
#[inline(always)]
pub unsafe fn fold_block<T: Copy>(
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
        let own = lane() as usize % WARPS;
        let warps = ballot(has_total(own)).trailing_ones().min(WARPS as u32);
        let total = reduce_lanes::<T, { WARPS.ilog2() }>(totals.add(own).read(), warps, operator);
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
        let total = fold_block(total, |warp| start_of(warp) < source.length(), &operator);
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
            let span = blocks.div_ceil(WARPS).next_multiple_of(Shape::<crate::View<T>>::PART);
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
