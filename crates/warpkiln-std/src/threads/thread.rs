//! Which thread this is, and how threads wait for each other.
//!
//! A launch runs a grid of blocks, each of the same number of threads; both have up to three
//! dimensions.

pub use crate::position::registers::*;

#[cfg(not(feature = "legacy"))]
use crate::glam::{UVec2, UVec3};
use crate::{
    convergence::{Barrier, call},
    position::{in_block, in_grid},
};
#[cfg(not(target_os = "cuda"))]
use {crate::executor::fence, core::sync::atomic::Ordering::SeqCst};

#[cfg(feature = "legacy")]
type UVec2 = vek::Vec2<u32>;
#[cfg(feature = "legacy")]
type UVec3 = vek::Vec3<u32>;

/// A number of this thread's own, for a launch of any shape with fewer than 2³² threads. It counts
/// block by block, and within each along x, then y, then z.
#[inline(always)]
pub fn index() -> u32 {
    (in_grid::block_rank() as u32) * in_block::size() + in_block::thread_rank()
}

/// This thread's position in the whole launch, along x.
#[inline(always)]
pub fn index_1d() -> u32 {
    block_idx_x() * block_dim_x() + thread_idx_x()
}

/// This thread's position in the whole launch, along x and y.
#[inline(always)]
pub fn index_2d() -> UVec2 {
    let index = index_3d();
    UVec2::new(index.x, index.y)
}

/// This thread's position in the whole launch.
#[inline(always)]
pub fn index_3d() -> UVec3 {
    block_idx() * block_dim() + thread_idx()
}

/// Whether this is the first thread of the first block.
#[inline(always)]
pub fn first() -> bool {
    (block_idx() | thread_idx()) == UVec3::new(0, 0, 0)
}

/// The number of threads in a warp, which is 32 on every NVIDIA GPU.
#[inline(always)]
pub fn warp_size() -> u32 {
    32
}

/// Waits until every thread of the block has reached this call. Afterwards each sees what the
/// others wrote before it.
///
/// All of a block's threads must reach the same call. If some reach another, the launch fails with both lines.
#[inline(always)]
#[track_caller]
pub fn sync_threads() {
    Barrier::of::<call::Barrier>().wait()
}

/// [`sync_threads`], returning how many threads gave a `predicate` other than 0.
#[inline(always)]
#[track_caller]
pub fn sync_threads_count(predicate: u32) -> u32 {
    Barrier::of::<call::Count>().count(predicate)
}

/// [`sync_threads`], returning 1 if every thread gave a `predicate` other than 0, else 0.
#[inline(always)]
#[track_caller]
pub fn sync_threads_and(predicate: u32) -> u32 {
    (sync_threads_count((predicate == 0).into()) == 0).into()
}

/// [`sync_threads`], returning 1 if any thread gave a `predicate` other than 0, else 0.
#[inline(always)]
#[track_caller]
pub fn sync_threads_or(predicate: u32) -> u32 {
    (sync_threads_count(predicate) != 0).into()
}

/// Every thread of the grid sees this thread's earlier writes before its later ones. It waits for
/// no other thread. PTX has no scope between a block and the GPU, so this is [`device_fence`].
#[inline(always)]
pub fn grid_fence() {
    device_fence();
}

/// Every thread on this GPU sees this thread's earlier writes before its later ones.
#[inline(always)]
pub fn device_fence() {
    // SAFETY: a fence touches no memory itself.
    on_gpu!(unsafe { asm!("membar.gl;") }, else fence(SeqCst))
}

/// Like [`device_fence`], for the host and other GPUs too.
#[inline(always)]
pub fn system_fence() {
    // SAFETY: a fence touches no memory itself.
    on_gpu!(unsafe { asm!("membar.sys;") }, else fence(SeqCst))
}

/// Suspends this thread for between zero and twice `nanoseconds`. Before compute_70 there is no such
/// instruction, and the time is zero.
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub fn nanosleep(nanoseconds: u32) {
    #[cfg(not(target_os = "cuda"))]
    if let Some(executor) = crate::executor::if_in_launch() {
        executor.pause();
    }
    if cfg!(target_feature = "compute_70") {
        // SAFETY: sleeping touches no memory.
        unsafe { asm!("nanosleep.u32 {};", in(reg32) nanoseconds) }
    }
}
