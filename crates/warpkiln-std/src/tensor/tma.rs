//! The tensor memory accelerator, which copies whole tiles at one thread's word. It needs sm_90.
//!
//! A load counts its bytes at an [`Mbarrier`], where [`Mbarrier::arrive_expecting`] announces them. Stores
//! are [`commit`]ted and [`wait`]ed for by the thread that started them.
//!
//! The accelerator and the tensor cores do not see ordinary writes to shared memory until each writer has
//! called [`fence_shared`], and a barrier has followed.

use crate::{mbarrier::Mbarrier, ptx::shared_address};

/// A tensor in global memory, and the shape of its tiles. The host makes one with `warpkiln::TensorMap`,
/// and the kernel takes it as a [`GridConstant<TensorMap>`](crate::GridConstant).
#[derive(Clone, Copy)]
#[repr(C, align(128))]
pub struct TensorMap([u64; 16]);

/// Runs the instruction for a tensor of `RANK` dimensions. Operands 0 to 4 are the corner's coordinates.
macro_rules! for_rank {
    ($corner:ident, $kind:literal, $before:literal, $after:literal, $($operands:tt)*) => {{
        const { assert!(matches!(RANK, 1..=5), "a tensor has from 1 to 5 dimensions") };
        let at: [i32; 5] = core::array::from_fn(|axis| $corner[axis % RANK]);
        match RANK {
            1 => for_rank!(@one at "1d" "{0}" [0] $kind $before $after $($operands)*),
            2 => for_rank!(@one at "2d" "{0}, {1}" [0 1] $kind $before $after $($operands)*),
            3 => for_rank!(@one at "3d" "{0}, {1}, {2}" [0 1 2] $kind $before $after $($operands)*),
            4 => for_rank!(@one at "4d" "{0}, {1}, {2}, {3}" [0 1 2 3] $kind $before $after $($operands)*),
            _ => for_rank!(@one at "5d" "{0}, {1}, {2}, {3}, {4}" [0 1 2 3 4] $kind $before $after $($operands)*),
        }
    }};
    (@one $at:ident $rank:literal $list:literal [$($axis:literal)*] $kind:literal $before:literal $after:literal $($operands:tt)*) => {
        asm!(
            concat!("cp.async.bulk.tensor.", $rank, $kind, $before, " [{map}, {{ ", $list, " }}]", $after),
            $(in(reg32) $at[$axis],)* $($operands)*
        )
    };
}

/// Starts copying the tile whose first element is at `corner` into shared memory. Coordinates go from the
/// innermost dimension outwards. What lies outside the tensor arrives as zeros, and counts as bytes too.
///
/// # Safety
/// `map` has `RANK` dimensions, and is a grid constant or in global memory. The first coordinate is a
/// multiple of 16 bytes. `to` has room for a tile in shared memory, and is aligned to 128 bytes, or with a
/// swizzle to eight times its width. Nothing uses the tile until the barrier's phase has ended.
#[inline(always)]
pub unsafe fn load<const RANK: usize>(
    to: *mut impl Sized,
    map: &TensorMap,
    corner: [i32; RANK],
    barrier: Mbarrier,
) {
    let to = shared_address(to);
    // SAFETY: as the caller promises.
    unsafe {
        for_rank!(
            corner, ".shared::cta.global.mbarrier::complete_tx::bytes", " [{to}],", ", [{barrier}];",
            to = in(reg32) to, map = in(reg64) map, barrier = in(reg32) barrier.address()
        )
    }
}

/// [`load`], into the same place in each block of the cluster that has a bit in `blocks`. The bytes are
/// counted at each one's own barrier.
///
/// # Safety
/// As for that, in each of those blocks.
#[inline(always)]
pub unsafe fn load_multicast<const RANK: usize>(
    to: *mut impl Sized,
    map: &TensorMap,
    corner: [i32; RANK],
    barrier: Mbarrier,
    blocks: u16,
) {
    let to = shared_address(to);
    // SAFETY: as the caller promises.
    unsafe {
        for_rank!(
            corner, ".shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster", " [{to}],", ", [{barrier}], {blocks};",
            to = in(reg32) to, map = in(reg64) map, barrier = in(reg32) barrier.address(), blocks = in(reg16) blocks
        )
    }
}

/// Starts copying a tile from shared memory to `corner`. What lies beyond the tensor's end is left out.
///
/// # Safety
/// As for [`load`], and no coordinate is negative. Nothing changes the tile before [`wait_for_reads`], or
/// uses that part of the tensor before [`wait`].
#[inline(always)]
pub unsafe fn store<const RANK: usize>(
    map: &TensorMap,
    corner: [i32; RANK],
    from: *const impl Sized,
) {
    let from = shared_address(from);
    // SAFETY: as the caller promises.
    unsafe {
        for_rank!(corner, ".global.shared::cta.bulk_group", "", ", [{from}];", map = in(reg64) map, from = in(reg32) from)
    }
}

/// Like [`load`], for `count` values in a row, which need no map.
///
/// # Safety
/// `to` is in shared memory and `from` in global memory, both valid for `count` values. Both addresses
/// and the size are multiples of 16 bytes. Nothing uses `to` until the barrier's phase has ended.
#[inline(always)]
pub unsafe fn load_slice<T>(to: *mut T, from: *const T, count: usize, barrier: Mbarrier) {
    let (to, bytes) = (shared_address(to), (count * size_of::<T>()) as u32);
    // SAFETY: as the caller promises.
    unsafe {
        asm!(
            "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [{}], [{}], {}, [{}];",
            in(reg32) to, in(reg64) from, in(reg32) bytes, in(reg32) barrier.address(),
        )
    }
}

/// Like [`store`], for `count` values in a row, which need no map.
///
/// # Safety
/// As for [`load_slice`] the other way round, with the waits of [`store`].
#[inline(always)]
pub unsafe fn store_slice<T>(to: *mut T, from: *const T, count: usize) {
    let (from, bytes) = (shared_address(from), (count * size_of::<T>()) as u32);
    // SAFETY: as the caller promises.
    unsafe {
        asm!("cp.async.bulk.global.shared::cta.bulk_group [{}], [{}], {};", in(reg64) to, in(reg32) from, in(reg32) bytes)
    }
}

/// Makes a group of the stores that this thread has started since its last one.
#[inline(always)]
pub fn commit() {
    // SAFETY: it only keeps count.
    unsafe { asm!("cp.async.bulk.commit_group;") }
}

/// Waits until at most the latest `PENDING` of this thread's groups are unfinished.
#[inline(always)]
pub fn wait<const PENDING: u32>() {
    // SAFETY: it only waits.
    unsafe { asm!("cp.async.bulk.wait_group {};", const PENDING) }
}

/// Like [`wait`], but only until their tiles have been read and may be used again.
#[inline(always)]
pub fn wait_for_reads<const PENDING: u32>() {
    // SAFETY: it only waits.
    unsafe { asm!("cp.async.bulk.wait_group.read {};", const PENDING) }
}

/// Shows this thread's earlier writes to shared memory to the accelerator and to [`wgmma`](crate::wgmma).
#[inline(always)]
pub fn fence_shared() {
    // SAFETY: a fence touches no memory itself.
    unsafe { asm!("fence.proxy.async.shared::cta;") }
}
