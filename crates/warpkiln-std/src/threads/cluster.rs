//! A few blocks that run at once, and can reach each other's shared memory. It all needs sm_90.
//!
//! `#[kernel(cluster = 4)]` sets the shape, and then an ordinary launch will do, with a grid that is a
//! multiple of it. Without that, each block is a cluster of its own.

use crate::glam::UVec3;

macro_rules! positions {
    ($($(#[$doc:meta])* $name:ident = $register:literal;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name() -> UVec3 {
            UVec3::new(
                special_register!(concat!($register, ".x")),
                special_register!(concat!($register, ".y")),
                special_register!(concat!($register, ".z")),
            )
        }
    )*};
}

positions! {
    /// This block's position in its cluster.
    block_idx = "cluster_ctaid";
    /// The size of a cluster, in blocks.
    cluster_dim = "cluster_nctaid";
    /// This cluster's position in the grid.
    cluster_idx = "clusterid";
    /// The size of the grid, in clusters.
    grid_dim = "nclusterid";
}

/// This block's number in its cluster, counting along x, then y, then z.
#[inline(always)]
pub fn block_rank() -> u32 {
    special_register!("cluster_ctarank")
}

/// The number of blocks in a cluster.
#[inline(always)]
pub fn block_count() -> u32 {
    special_register!("cluster_nctarank")
}

/// Waits until every thread of the cluster has reached this call. Afterwards each sees what the others
/// wrote before it.
///
/// # Panics
/// If a thread of the cluster has ended, or waits at another barrier.
#[inline(always)]
#[track_caller]
pub fn sync() {
    on_gpu!(crate::convergence::Barrier::meet_cluster(), else ());
    // SAFETY: the two come in turn.
    unsafe {
        arrive();
        wait();
    }
}

/// The first half of [`sync`], which does not wait.
///
/// # Safety
/// This thread calls [`wait`] before it arrives again, and before it ends.
#[inline(always)]
pub unsafe fn arrive() {
    // SAFETY: as the caller promises.
    on_gpu!(unsafe { asm!("barrier.cluster.arrive;") }, else ())
}

/// The second half of [`sync`].
///
/// # Safety
/// This thread has called [`arrive`] since it last waited.
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub unsafe fn wait() {
    // SAFETY: as the caller promises.
    on_gpu!(unsafe { asm!("barrier.cluster.wait;") }, else _ = crate::executor::current().barrier(crate::executor::Group::Cluster, crate::executor::Site::of::<crate::convergence::call::ClusterBarrier>(), false))
}

/// The place in the shared memory of block `rank` that `pointer` is in this block's.
///
/// The result takes reads, writes and [atomics](crate::atomic) of `Device` scope, for as long as that
/// block runs. So [`sync`] once before the first use, and again before any block ends.
///
/// # Panics
/// If the cluster has no such block.
#[inline(always)]
#[track_caller]
pub fn map_shared<T>(pointer: *mut T, rank: u32) -> *mut T {
    assert!(rank < block_count(), "the cluster has no block of that rank");
    map_shared_unchecked(pointer, rank)
}

#[inline(always)]
pub(crate) fn map_shared_unchecked<T>(pointer: *mut T, rank: u32) -> *mut T {
    #[cfg(not(target_os = "cuda"))]
    return crate::executor::current().map_shared(pointer.cast(), rank).cast();
    let address: usize;
    pure!("mapa.u64 {}, {}, {};", out(reg64) address, in(reg64) pointer.expose_provenance(), in(reg32) rank);
    core::ptr::with_exposed_provenance_mut(address)
}
