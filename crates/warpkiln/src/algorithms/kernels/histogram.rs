//! Counting. Each block counts in shared memory if the bins fit there, and then adds its counts to the result.

use super::{
    source::Source,
    target::{Target, clear},
    tile::{Fitted, Layout, Part},
    tuning::{HISTOGRAM_BYTES, THREADS},
};
use crate::{Device, Launch, Result};
use cuda_std::{
    atomic::{AtomicU64, Ordering::Relaxed},
    block, device, kernel, shared, thread, warp,
};

type Shape<S> = Fitted<S, u8, HISTOGRAM_BYTES>;

const MOST_SHARED_BINS: usize = (48 << 10) / size_of::<u32>();

/// Calls `each` with every item, in any order.
#[device]
#[inline(always)]
pub fn visit<S: Source>(source: &S, each: impl Fn(S::Item)) {
    let tile = Shape::<S>::TILE;
    let mut start =
        thread::block_idx_x() as usize * tile + warp::rank() as usize * Shape::<S>::PART;
    #[unroll(1)]
    while start < source.length() {
        let part = Part::<Shape<S>>::new(start, source.length());
        // SAFETY: the part ends with the source.
        unsafe {
            part.load(
                source,
                #[inline(always)]
                |_, item| each(item),
            )
        };
        start += thread::grid_dim_x() as usize * tile;
    }
}

/// A launch for [`visit`], with so many `u32` counters in shared memory. It has few blocks, since each must add up its
/// counters, but enough that none can overflow.
pub fn shape<S: Source>(device: &Device, source: &S, counters: usize) -> Result<Launch> {
    let len = source.length();
    let most = (device.multiprocessors()? as usize * 4).max(len.div_ceil(1 << 31));
    let blocks = len.div_ceil(Shape::<S>::TILE.max(counters)).clamp(1, most);
    Ok(Launch::new(blocks, THREADS).shared_bytes(counters * size_of::<u32>()))
}

#[kernel(block = THREADS)]
fn count_in_shared<S: Source<Item = usize>, G: Fn() -> S + Sync>(source: G, bins: &[AtomicU64]) {
    let counts = shared::dynamic::<u32>();
    counts.fill(0);
    thread::sync_threads();
    visit(&source(), |bin| {
        if let Some(count) = counts.as_atomics().get(bin) {
            count.fetch_add(1, Relaxed);
        }
    });
    thread::sync_threads();
    for bin in block::stride(bins.len()) {
        let count = counts.get(bin);
        if count > 0 {
            bins[bin].fetch_add(count.into(), Relaxed);
        }
    }
}

#[kernel(block = THREADS)]
fn count_in_global<S: Source<Item = usize>, G: Fn() -> S + Sync>(source: G, bins: &[AtomicU64]) {
    visit(&source(), |bin| {
        if let Some(count) = bins.get(bin) {
            count.fetch_add(1, Relaxed);
        }
    });
}

pub fn histogram<S: Source<Item = usize>, O: Target<u64>>(
    device: &Device,
    source: &S,
    bins: usize,
    out: O,
) -> Result<O::Made> {
    let count = |mut out: crate::ViewMut<u64>| {
        clear(device, out.view_mut(..))?;
        match bins {
            ..=MOST_SHARED_BINS => {
                device.with(shape(device, source, bins)?).count_in_shared(move || source, out)
            }
            _ => device.with(shape(device, source, 0)?).count_in_global(move || source, out),
        }
    };
    // SAFETY: every bin is cleared first.
    unsafe { out.write(device, bins, count) }
}
