//! A library with generic kernels for its users, and with a launch of its own.

use warpkiln::prelude::*;

warpkiln::compile_kernels!();

#[kernel]
pub fn apply<T: Copy, F: Fn(T) -> T>(f: F, values: Output<T>) {
    for (_, value) in values {
        *value = f(*value);
    }
}

/// Each block folds its part, in shared memory of a generic size.
#[kernel(block = N)]
pub fn fold_blocks<T, const N: usize>(
    values: &[[T; N]],
    start: T,
    op: impl Fn(T, T) -> T,
    out: BlockValues<T>,
) where
    T: DeviceData + bytemuck::Pod,
{
    let (tile, rank) = (shared![T; N], block::thread_rank() as usize);
    for (part, out) in out {
        tile.set(rank, values[part][rank]);
        thread::sync_threads();
        if rank == 0 {
            out.set((0..N).fold(start, |so_far, i| op(so_far, tile.get(i))));
        }
        thread::sync_threads();
    }
}

pub fn squares(values: &Buffer<u32>) -> warpkiln::Result<Buffer<u32>> {
    values.map(|x| x * x)
}
