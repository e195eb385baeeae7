//! Writing each item to a place of its own.

use super::{
    source::{Source, get},
    target::Target,
    tile::{Fitted, Layout, Part, unset},
    tuning::THREADS,
};
use crate::{Device, Launch, Result, ViewMut};
use cuda_std::{DeviceData, grid, kernel, output::Scatter};

type Shape<S> = Fitted<S, <S as Source>::Item, 16>;

/// # Safety
/// There is a block for each tile, and `out` is as long as the source.
#[kernel(block = THREADS)]
unsafe fn collect_tiles<T: DeviceData, S: Source<Item = T>, G: Fn() -> S + Sync>(
    source: G,
    out: *mut T,
) {
    let (source, mut items) = (source(), unset());
    let part = Part::<Shape<S>>::of_warp(source.length());
    // SAFETY: as the caller promises.
    unsafe {
        part.load(&source, |item, value| _ = items[item].write(value));
        part.store(&items, out);
    }
}

pub fn collect<T: DeviceData, S: Source<Item = T>, O: Target<T>>(
    device: &Device,
    source: &S,
    out: O,
) -> Result<O::Made> {
    let tiles = source.length().div_ceil(Shape::<S>::TILE).max(1);
    // SAFETY: the kernel sets a value for each item, in an output of that length.
    unsafe {
        out.write(device, source.length(), |out| {
            device.with(Launch::new(tiles, THREADS)).collect_tiles(move || source, out)
        })
    }
}

#[kernel(block = THREADS)]
fn scatter_items<T: DeviceData, S: Source<Item = (usize, T)>, G: Fn() -> S + Sync>(
    source: G,
    out: Scatter<T>,
) {
    let source = source();
    for index in grid::stride(source.length()) {
        let (place, value) = get(&source, index);
        out.set(place, value);
    }
}

pub fn scatter<T: DeviceData, S: Source<Item = (usize, T)>>(
    device: &Device,
    source: &S,
    out: ViewMut<T>,
) -> Result<()> {
    device.with(source.length().max(1)).scatter_items(move || source, out)
}
