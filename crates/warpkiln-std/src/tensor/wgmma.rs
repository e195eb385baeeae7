//! Hopper's tensor cores, four warps at a time and in the background. It all needs sm_90a.
//!
//! One call adds the product of a 64 × 16 `a` and a 16 × N `b` to a 64 × N sum, for any N that is a multiple
//! of 8 up to 256. The [`Accumulator`]'s length chooses N. The steps are [`fence`], any number of [`mma`]s,
//! [`commit`] and [`wait`].
//!
//! Each is `unsafe` because all 128 threads of a warpgroup must make the same call together. A warpgroup is
//! four warps, from one whose number is a multiple of four.

use crate::{
    packed::{F16x2, Half},
    ptx::shared_address,
    ptx::unroll,
};
use bytemuck::Pod;
use core::marker::PhantomData;
use half::{bf16, f16};

/// How the 16-byte pieces of a matrix's rows are permuted, to spread them over the banks. A tile from
/// [`tma`](crate::tma) has the swizzle of its map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Swizzle {
    /// The matrix is made of blocks of 8 rows of 16 bytes, each block in one piece.
    None = 0,
    /// Rows of 32 bytes.
    Bytes32 = 3,
    /// Rows of 64 bytes.
    Bytes64 = 2,
    /// Rows of 128 bytes.
    Bytes128 = 1,
}

/// A matrix of `E` in shared memory. Neighbours in memory lie along k, or if `TRANSPOSED` along m or n.
#[derive(Clone, Copy)]
pub struct Descriptor<E, const TRANSPOSED: bool = false>(u64, PhantomData<*const E>);

impl<E: Half> Descriptor<E> {
    /// The matrix at `start`, which is aligned to 16 bytes and lies in a tile that is aligned to eight
    /// times the swizzle's width.
    ///
    /// `stride_bytes` leads from eight rows to the next eight, along m or n. Without a swizzle,
    /// `leading_bytes` leads from the first eight k to the second; with one it is unused. Both are multiples
    /// of 16. "Matrix Descriptor Format" in the PTX ISA manual has the transposed layouts.
    #[inline(always)]
    pub fn new(start: *const E, leading_bytes: u32, stride_bytes: u32, swizzle: Swizzle) -> Self {
        let field = |bytes: u32| u64::from(bytes >> 4 & 0x3FFF);
        let places =
            field(shared_address(start)) | field(leading_bytes) << 16 | field(stride_bytes) << 32;
        Self(places | (swizzle as u64) << 62, PhantomData)
    }

    /// The same memory, read with neighbours along m or n.
    #[inline(always)]
    pub fn transposed(self) -> Descriptor<E, true> {
        Descriptor(self.0, PhantomData)
    }
}

impl<E: Half, const TRANSPOSED: bool> Descriptor<E, TRANSPOSED> {
    /// The matrix that starts `bytes` further on, a multiple of 16.
    #[inline(always)]
    #[must_use]
    pub fn advanced(self, bytes: u32) -> Self {
        Self(self.0 + u64::from(bytes >> 4), PhantomData)
    }
}

/// A thread's part of the sum of products of `E`: `[f32; N / 2]`, or for `f16` also `[F16x2; N / 4]`.
///
/// Element `i` is at row `16 * warp + lane / 4 + 8 * (i / 2 % 2)` and column
/// `8 * (i / 4) + 2 * (lane % 4) + i % 2`, where `warp` counts within the warpgroup.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `wgmma` sum of `{E}` products",
    note = "it is `[f32; N / 2]`, or for `f16` also `[F16x2; N / 4]`, where N is a multiple of 8 up to 256"
)]
pub trait Accumulator<E>: Pod {
    /// The number of columns.
    const N: usize;

    /// These bodies are for the other architectures, where they draw the error that names the right one.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn add_from_shared<const A: bool, const B: bool>(&mut self, _: u64, _: u64, _: bool) {
        // SAFETY: it does not compile.
        unsafe { commit() }
    }

    #[doc(hidden)]
    #[inline(always)]
    unsafe fn add_from_registers<const B: bool>(&mut self, _: [u32; 4], _: u64, _: bool) {
        // SAFETY: it does not compile.
        unsafe { commit() }
    }
}

warpkiln_macros::wgmma_shapes!();

/// Starts `sum += a * b`, or without `add`, `sum = a * b`.
///
/// # Safety
/// See [the module](self). The descriptors are right, and what they describe stays as it is until
/// [`wait`]. Until then nothing but further products of this shape uses or moves `sum`.
#[inline(always)]
pub unsafe fn mma<E: Half, const A: bool, const B: bool>(
    sum: &mut impl Accumulator<E>,
    a: Descriptor<E, A>,
    b: Descriptor<E, B>,
    add: bool,
) {
    // SAFETY: as the caller promises.
    unsafe { sum.add_from_shared::<A, B>(a.0, b.0, add) }
}

/// [`mma`] with `a` in registers. Each warp has 16 of its rows, laid out as for
/// [`m16n8k16_f16`](crate::mma::m16n8k16_f16).
///
/// # Safety
/// As for that, and `a` was made before the [`fence`].
#[inline(always)]
pub unsafe fn mma_from_registers<E: Half, const B: bool>(
    sum: &mut impl Accumulator<E>,
    a: [E::Pair; 4],
    b: Descriptor<E, B>,
    add: bool,
) {
    // SAFETY: as the caller promises.
    unsafe { sum.add_from_registers::<B>(bytemuck::must_cast(a), b.0, add) }
}

/// Hands `registers` over to the tensor cores: a sum, or an array of sums. It comes before the first
/// product, and again after anything else has used them.
///
/// # Safety
/// See [the module](self).
#[inline(always)]
pub unsafe fn fence(registers: &mut impl Pod) {
    hold(registers);
    // SAFETY: the caller answers for the warpgroup.
    unsafe { asm!("wgmma.fence.sync.aligned;") }
}

/// Makes a group of the products that have been started since the last one.
///
/// # Safety
/// See [the module](self).
#[inline(always)]
pub unsafe fn commit() {
    // SAFETY: the caller answers for the warpgroup.
    unsafe { asm!("wgmma.commit_group.sync.aligned;") }
}

/// Waits until at most the latest `PENDING` groups are unfinished, and takes back `registers`.
///
/// # Safety
/// See [the module](self).
#[inline(always)]
pub unsafe fn wait<const PENDING: u32>(registers: &mut impl Pod) {
    // SAFETY: the caller answers for the warpgroup.
    unsafe { asm!("wgmma.wait_group.sync.aligned {};", const PENDING) }
    hold(registers);
}

/// Keeps the compiler from moving any use of these registers past this point.
#[inline(always)]
pub fn hold(registers: &mut impl Pod) {
    for register in bytemuck::must_cast_slice_mut::<_, f32>(core::slice::from_mut(registers)) {
        unroll(0);
        // SAFETY: it is only a comment.
        unsafe { asm!("/* {} */", inout(reg32) * register, options(nomem, nostack)) }
    }
}
