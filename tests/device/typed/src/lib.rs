//! The kernels of the typed launches' tests, which run on a GPU and on the CPU executor alike.

#![no_std]
// The host half of each test is the only caller, and states what it relies on.
#![allow(clippy::missing_safety_doc, clippy::undocumented_unsafe_blocks)]

use core::{mem::MaybeUninit, num::NonZeroU32, ops::Add};
use cuda_std::{
    Constant, DeviceData, FloatExt, GridConstant, address_space,
    atomic::{AtomicF32, AtomicU32, AtomicU64, Ordering::*},
    block,
    bytemuck::Pod,
    constant,
    glam::Vec4,
    grid,
    prelude::*,
    shared,
    warp::{self, WarpReductionOp},
};

pub use device_helper::CountUpKernel;

#[derive(Clone, Copy, Debug, PartialEq, DeviceData)]
pub enum Command {
    Stop,
    Move { by: i16, speed: Option<NonZeroU32> },
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceData)]
#[repr(align(64))]
pub struct Aligned<T>(pub u8, pub T);

pub type Values = ((u8, bool, u128), [u16; 3], Aligned<f64>, Command, Vec4, u16);

#[kernel]
#[allow(clippy::too_many_arguments)]
pub fn echo(
    a: u8,
    b: bool,
    _: (),
    c: u128,
    d: [u16; 3],
    e: Aligned<f64>,
    f: &Command,
    g: Vec4,
    table: GridConstant<[u16; 40]>,
    out: &mut Values,
) {
    *out = ((a, b, c), d, e, *f, g, table[usize::from(a)]);
}

#[kernel]
pub fn add(a: &[u32], b: &[u32], out: Output<u32>) {
    out.into_iter().for_each(|(i, out)| *out = a[i] + b[i]);
}

#[kernel]
pub fn step(values: Output<u64>) {
    values.into_iter().for_each(|(_, value)| *value = *value * 3 + 1);
}

/// Takes long enough that the host gets well ahead.
#[kernel]
pub fn copy_slowly(from: &[u32], to: Output<u32>) {
    for (i, to) in to {
        (0..20).for_each(|_| thread::nanosleep(500_000));
        *to = from[i];
    }
}

#[kernel]
pub fn sum(values: &[u32], total: &AtomicU64) {
    let own = grid::stride(values.len()).map(|i| u64::from(values[i])).sum();
    let of_block = block::reduce(own, u64::add);
    if block::thread_rank() == 0 {
        total.fetch_add(of_block, Relaxed);
    }
}

/// Each cell gets the launch's shape.
#[kernel(max_threads = 96)]
pub fn shape(out: Output2d<[u32; 4]>) {
    let (grid, block) = (thread::grid_dim(), thread::block_dim());
    out.into_iter().for_each(|(_, cell)| *cell = [grid.x, grid.y, block.x, block.y]);
}

/// Adds to each element the one `N` further on in its block.
#[kernel(block = 64, instances(neighbours_f32<f32, 1>, neighbours_u8<u8, 5>))]
pub fn neighbours<T: Pod + Add<Output = T>, const N: usize>(mut values: Output<T>) {
    let (tile, rank) = (shared![T; 64], block::thread_rank() as usize);
    tile.set(rank, values.own().map_or(T::zeroed(), |(_, value)| *value));
    thread::sync_threads();
    if let Some((_, value)) = values.own() {
        *value = *value + tile.get((rank + N) % 64);
    }
}

/// Writes the index of each of `count` elements.
#[kernel]
pub unsafe fn number(out: *mut u32, count: usize) {
    grid::stride(count).for_each(|i| unsafe { out.add(i).write(i as u32) });
}

#[constant]
pub static OFFSETS: Constant<[u32; 2]> = Constant::new([1, 2]);

#[kernel]
pub fn offsets(out: OutputChunks<u32, 2>) {
    out.into_iter().for_each(|(_, chunk)| chunk.copy_from_slice(&OFFSETS[..chunk.len()]));
}

/// Reverses the block's values through the far end of dynamic shared memory.
#[kernel]
pub fn reverse_far(mut out: Output<u32>) {
    let (memory, rank) = (shared::dynamic::<u32>(), block::thread_rank() as usize);
    memory.set(memory.len() - 1 - rank, rank as u32);
    thread::sync_threads();
    *out.own().unwrap().1 = memory.get(memory.len() - block::size() as usize + rank);
}

#[kernel]
pub fn together(values: &[u32], total: &AtomicF32, mut out: Output<[u32; 10]>) {
    let (x, lane) = (values[grid::thread_rank() as usize], warp::lane_id());
    total.fetch_add(x as f32, Relaxed);
    let mut row = [
        warp::reduce(x, u32::max),
        warp::exclusive_scan(x, 1, u32::add),
        block::inclusive_scan((x, 1u8), |a, b| (a.0 + b.0, a.1)).0,
        thread::sync_threads_count(x % 2),
        warp::broadcast(x, lane / 3),
        0,
        0,
        0,
        0,
        0,
    ];
    // The first eight lanes of each warp, apart from the rest.
    if lane < 8 {
        row[5..].copy_from_slice(&unsafe {
            [
                warp::warp_vote_ballot(0xFF, x % 2 == 1),
                warp::warp_match_any(0xFF, x % 3),
                warp::warp_reduce(0xFF, x, WarpReductionOp::Xor),
                warp::warp_shuffle_down(0xFF, x, 1, 4).0,
                warp::warp_shuffle_xor(0xFF, u64::from(x) << 32, 5, 8).0.rotate_left(32) as u32,
            ]
        });
    }
    *out.own().unwrap().1 = row;
}

/// Placed statics keep their values across a barrier of the whole grid.
#[kernel]
pub fn rotate_grid(cells: &[AtomicU32]) {
    #[address_space(shared)]
    static mut OF_BLOCK: MaybeUninit<u32> = MaybeUninit::uninit();
    #[address_space(local)]
    static mut OF_THREAD: u32 = 5;
    let own = grid::thread_rank() as usize;
    unsafe {
        if block::thread_rank() == 0 {
            OF_BLOCK = MaybeUninit::new(thread::block_idx_x());
        }
        OF_THREAD += cells[(own + 50) % cells.len()].load(Relaxed);
        grid::sync();
        cells[own].store(OF_THREAD + 1000 * OF_BLOCK.assume_init(), Relaxed);
    }
}

/// The first block waits for the last.
#[kernel]
pub fn wait_for_last(flag: &AtomicU32) {
    if thread::block_idx_x() + 1 == thread::grid_dim_x() {
        flag.store(1, Release);
    } else if thread::first() {
        while flag.load(Acquire) == 0 {}
        flag.store(2, Relaxed);
    }
}

#[kernel]
pub fn special(x: f64, out: &mut [f64; 6]) {
    *out = [
        x.sinpi(),
        x.error_function(),
        x.inv_norm_cdf(),
        FloatExt::gamma(x),
        x.jn(2),
        (x * 40.0).scaled_complementary_error_function(),
    ];
}

/// Reads the rank of the next block of its cluster from that block's shared memory.
#[cfg(any(target_feature = "compute_90", not(target_os = "cuda")))]
#[kernel]
pub unsafe fn next_in_cluster(mut out: Output<u32>) {
    use cuda_std::cluster;
    let cell = shared![u32; 1];
    cell.fill(thread::block_idx_x());
    cluster::sync();
    let next =
        cluster::map_shared(cell.as_ptr(), (cluster::block_rank() + 1) % cluster::block_count());
    *out.own().unwrap().1 = unsafe { next.read() };
    cluster::sync();
}

#[cfg(any(target_feature = "compute_90", not(target_os = "cuda")))]
#[kernel(block = 1)]
pub unsafe fn first_tile(map: GridConstant<cuda_std::tma::TensorMap>, out: Output<u32>) {
    let tile = shared![u32; 8; align = 128];
    unsafe {
        let barrier = cuda_std::mbarrier::Mbarrier::from_ptr(shared![u64; 1].as_ptr());
        barrier.init(1);
        barrier.arrive_expecting(32);
        cuda_std::tma::load(tile.as_ptr(), &map, [0, 0], barrier);
        barrier.wait(0);
    }
    out.into_iter().for_each(|(i, out)| *out = tile.get(i));
}

/// Each is a fault that the CPU executor reports.
#[kernel]
pub unsafe fn misbehave(which: u32) {
    let rank = block::thread_rank();
    #[allow(clippy::if_same_then_else)]
    match which {
        0 if rank < 40 => thread::sync_threads(),
        1 if rank < 40 => thread::sync_threads(),
        1 => thread::sync_threads(),
        2 => unsafe { warp::sync_warp(if rank % 32 < 16 { u32::MAX } else { !1 }) },
        3 => {
            _ = core::hint::black_box(unsafe {
                cuda_std::mma::m16n8k8_f16(Default::default(), Default::default(), [0.0; 4])
            })
        }
        _ => {}
    }
}

#[kernel]
pub fn nothing(_: &[u32], _: u32, _: Output<u32>) {}
