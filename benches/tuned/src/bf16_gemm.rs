//! `c = a * bᵀ` in `bf16` with `f32` sums, for square matrices stored row by row. It needs sm_90a.
//!
//! Each block stays on its multiprocessor and takes tile after tile. One thread keeps a ring of stages
//! filled through TMA, and two warpgroups multiply them. The two blocks of a cluster have tiles one above
//! the other, so each fetches half of `b` for both.

use core::array::from_fn;
use cuda_std::{
    GridConstant, bf16, cluster, device,
    mbarrier::Mbarrier,
    mma::stmatrix,
    packed::Bf16x2,
    prelude::*,
    shared,
    tma::{self, TensorMap},
    warp::{lane_id, sync_warp},
    wgmma::{self, Descriptor, Swizzle},
};

pub const THREADS: u32 = 32 * WARPS + 32;
pub const CLUSTER: u32 = 2;
/// The tile of `a`'s and `b`'s maps, and that of `c`'s, innermost dimension first.
pub const LOADED: [u32; 2] = [DEPTH, 128];
pub const STORED: [u32; 2] = [64, 16];
pub const SHARED_BYTES: u32 = size_of::<Memory>() as u32;

/// Those that multiply.
const WARPS: u32 = 8;
const TILE: (u32, u32) = (128, 256);
const DEPTH: u32 = 64;
const STAGES: u32 = 4;
/// Clusters go down a band of this many before they go across, so that the L2 cache holds what they share.
const BAND: u32 = 8;

/// 64 rows of 128 bytes.
type Slab = [[bf16; DEPTH as usize]; 64];
/// 16 rows of eight 16-byte pieces.
type Patch = [[[u32; 4]; 8]; 16];

#[repr(C, align(1024))]
struct Memory {
    stages: [Stage; STAGES as usize],
    patches: [[Patch; 2]; WARPS as usize],
}

#[repr(C)]
struct Stage {
    a: [Slab; 2],
    b: [[Slab; 2]; 2],
}

/// The `n`th use of the ring.
#[derive(Clone, Copy)]
struct Turn(u32);

impl Turn {
    #[inline(always)]
    fn stage(self) -> *mut Stage {
        shared::dynamic_shared_mem::<Memory>()
            .cast::<Stage>()
            .wrapping_add((self.0 % STAGES) as usize)
    }

    #[inline(always)]
    fn phase(self) -> u32 {
        self.0 / STAGES
    }

    /// The barriers that say when the stage is full, and when it is free.
    #[inline(always)]
    fn barriers(self) -> [Mbarrier; 2] {
        let words = shared![u64; 2 * STAGES as usize].as_ptr();
        // SAFETY: the words are only barriers, which the kernel initialises first.
        from_fn(|i| unsafe { Mbarrier::from_ptr(words.add(2 * (self.0 % STAGES) as usize + i)) })
    }
}

/// The first row and column of each of this block's tiles.
#[inline(always)]
fn tiles(n: u32) -> impl Iterator<Item = (u32, u32)> {
    let (down, across) = (n / (CLUSTER * TILE.0), n / TILE.1);
    let own = (thread::block_idx_x() / CLUSTER..down * across)
        .step_by((thread::grid_dim_x() / CLUSTER) as usize);
    own.map(move |tile| {
        let row = (tile / BAND / across * BAND + tile % BAND) * CLUSTER + cluster::block_rank();
        (row * TILE.0, tile / BAND % across * TILE.1)
    })
}

/// # Safety
/// The maps have the tiles above and a swizzle of 128 bytes, `n` is a multiple of 2,048, and the launch has
/// [`SHARED_BYTES`].
#[kernel(block = 288, cluster = 2, min_blocks = 1)]
pub unsafe fn bf16_gemm(
    a: GridConstant<TensorMap>,
    b: GridConstant<TensorMap>,
    c: GridConstant<TensorMap>,
    n: u32,
) {
    let rank = thread::thread_idx_x();
    // SAFETY: the barriers are set before the first `sync`, and no block ends before the second.
    unsafe {
        if rank < STAGES {
            let [full, free] = Turn(rank).barriers();
            full.init(1);
            free.init(WARPS * CLUSTER);
        }
        cluster::sync();
        if rank < 32 * WARPS {
            multiply(&c, n, rank / 32);
        } else if rank == 32 * WARPS {
            fetch(&a, &b, n);
        }
        cluster::sync();
    }
}

/// # Safety
/// One thread of each block calls this.
#[inline(always)]
unsafe fn fetch(a: &TensorMap, b: &TensorMap, n: u32) {
    let (mut turn, half) = (Turn(0), cluster::block_rank());
    for (row, column) in tiles(n) {
        for k in (0..n as i32).step_by(DEPTH as usize) {
            let [full, free] = turn.barriers();
            // A new barrier counts the phase before its first as ended.
            free.wait(turn.phase() + 1);
            full.arrive_expecting(size_of::<Stage>() as u32);
            // SAFETY: both blocks' warps have finished with this stage.
            unsafe {
                let own_half = (&raw mut (*turn.stage()).b).cast::<[Slab; 2]>().add(half as usize);
                tma::load(&raw mut (*turn.stage()).a, a, [k, row as i32], full);
                tma::load_multicast(
                    own_half,
                    b,
                    [k, (column + half * LOADED[1]) as i32],
                    full,
                    0b11,
                );
            }
            turn.0 += 1;
        }
    }
}

/// # Safety
/// All threads of the first [`WARPS`] warps call this.
#[device]
#[inline(always)]
unsafe fn multiply(c: &TensorMap, n: u32, warp: u32) {
    let mut turn = Turn(0);
    let release = |turn: Turn| {
        if lane_id() < CLUSTER {
            // SAFETY: the other block is still running.
            unsafe { turn.barriers()[1].signal_block(lane_id()) };
        }
    };
    let mut sum = [0f32; TILE.1 as usize / 2];
    for (row, column) in tiles(n) {
        // SAFETY: whole warpgroups are here. A stage is read once it is full, and freed once its products
        // have ended.
        unsafe {
            for step in 0..n / DEPTH {
                let describe = |slab: *const Slab| {
                    Descriptor::<bf16>::new(slab.cast(), 0, 1024, Swizzle::Bytes128)
                };
                let a =
                    describe((&raw const (*turn.stage()).a).cast::<Slab>().add(warp as usize / 4));
                let b = describe((&raw const (*turn.stage()).b).cast());
                turn.barriers()[0].wait(turn.phase());
                wgmma::fence(&mut [0f32; 0]);
                #[unroll]
                for k in 0..DEPTH / 16 {
                    wgmma::mma(&mut sum, a.advanced(32 * k), b.advanced(32 * k), step + k > 0);
                }
                wgmma::commit();
                wgmma::wait::<1>(&mut [0f32; 0]);
                if step > 0 {
                    release(Turn(turn.0 - 1));
                }
                turn.0 += 1;
            }
            wgmma::wait::<0>(&mut sum);
            release(Turn(turn.0 - 1));
            store(c, &sum, warp, (row + 16 * warp, column));
        }
    }
    tma::wait::<0>();
}

/// Sends a warp's 16 rows to `c`, through its two patches in turn.
///
/// # Safety
/// All lanes call this.
#[device]
#[inline(always)]
unsafe fn store(c: &TensorMap, sum: &[f32; 128], warp: u32, (row, column): (u32, u32)) {
    let (memory, lane) = (shared::dynamic_shared_mem::<Memory>(), lane_id() as usize);
    #[unroll]
    for part in 0..4 {
        // SAFETY: the patch is this warp's, and the store before last has finished reading it.
        unsafe {
            let patch =
                (&raw mut (*memory).patches).cast::<Patch>().add(2 * warp as usize + part % 2);
            tma::wait_for_reads::<1>();
            sync_warp(u32::MAX);
            #[unroll]
            for i in 0..4 {
                let pair = |j| Bf16x2::from_f32s(from_fn(|e| sum[32 * part + 8 * i + 2 * j + e]));
                let swizzled = (2 * i + lane / 16) ^ (lane % 8);
                stmatrix::<_, 4>(&raw mut (*patch)[lane % 16][swizzled % 8], from_fn(pair));
            }
            tma::fence_shared();
            sync_warp(u32::MAX);
            if lane == 0 {
                tma::store(c, [(column + 64 * part as u32) as i32, row as i32], patch);
                tma::commit();
            }
        }
    }
}
