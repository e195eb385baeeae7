//! The tensor cores, a warp at a time: `a * b + c` on small matrices that are spread over its lanes.
//!
//! In `m16n8k16`, `a` is 16 × 16 (m × k), `b` is 16 × 8 (k × n), and `c` and the result are 16 × 8. With
//! `g = lane / 4`, `t = lane % 4`, and `e` elements in a register, a lane holds:
//!
//! | Of | In register `i` |
//! |---|---|
//! | `a` | row `g + 8 * (i % 2)`, from column `e * (t + 4 * (i / 2))` |
//! | `b` | column `g`, from row `e * (t + 4 * i)` |
//! | `c` | row `g + 8 * (i / 2)`, column `2 * t + i % 2`; a packed register is two of these |
//!
//! [`ldmatrix`] loads 16-bit elements in that way.
//!
//! Each function is `unsafe` because all 32 lanes of the warp must make the same call together.

use crate::{
    packed::{Bf16x2, F16x2},
    ptx::shared_address,
};
use bytemuck::{Pod, must_cast};

/// `{ {0}, {1} }`, for the operands of those numbers.
#[cfg(target_os = "cuda")]
macro_rules! vector {
    ($first:literal $($rest:literal)*) => {
        concat!("{{ {", $first, "}", $(", {", $rest, "}",)* " }}")
    };
}

/// The numbers are those of the operands, which run on from `c` through `a` to `b`.
macro_rules! products {
    ($(
        $(#[$doc:meta])*
        $name:ident = $kind:literal on $class:ident $word:ty:
            $c:ty [$($k:literal)*] + $a:ty [$($i:literal)*] * $b:ty [$($j:literal)*];
    )*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        /// See [the module](self).
        #[inline(always)]
        pub unsafe fn $name(a: $a, b: $b, c: $c) -> $c {
            const C: usize = [$($k),*].len();
            const A: usize = [$($i),*].len();
            let (a, b): ([$word; A], [$word; [$($j),*].len()]) = (must_cast(a), must_cast(b));
            let mut c: [$word; C] = must_cast(c);
            // SAFETY: it touches only registers, and the caller answers for the warp.
            unsafe {
                asm!(
                    concat!(
                        "mma.sync.aligned.", $kind, " ", vector!($($k)*), ", ",
                        vector!($($i)*), ", ", vector!($($j)*), ", ", vector!($($k)*), ";"
                    ),
                    $(inout($class) c[$k],)* $(in($class) a[$i - C],)* $(in($class) b[$j - C - A],)*
                    options(nomem, nostack),
                );
            }
            must_cast(c)
        }
    )*};
}

products! {
    /// `f16` products, summed in `f32`. It needs sm_75.
    m16n8k8_f16 = "m16n8k8.row.col.f32.f16.f16.f32" on reg32 u32: [f32; 4] [0 1 2 3] + [F16x2; 2] [4 5] * [F16x2; 1] [6];
    /// `f16` products, summed in `f32`. It needs sm_80.
    m16n8k16_f16 = "m16n8k16.row.col.f32.f16.f16.f32" on reg32 u32: [f32; 4] [0 1 2 3] + [F16x2; 4] [4 5 6 7] * [F16x2; 2] [8 9];
    /// `f16` products, summed in `f16`. It needs sm_80.
    m16n8k16_f16_in_f16 = "m16n8k16.row.col.f16.f16.f16.f16" on reg32 u32: [F16x2; 2] [0 1] + [F16x2; 4] [2 3 4 5] * [F16x2; 2] [6 7];
    /// `bf16` products, summed in `f32`. It needs sm_80.
    m16n8k8_bf16 = "m16n8k8.row.col.f32.bf16.bf16.f32" on reg32 u32: [f32; 4] [0 1 2 3] + [Bf16x2; 2] [4 5] * [Bf16x2; 1] [6];
    /// `bf16` products, summed in `f32`. It needs sm_80.
    m16n8k16_bf16 = "m16n8k16.row.col.f32.bf16.bf16.f32" on reg32 u32: [f32; 4] [0 1 2 3] + [Bf16x2; 4] [4 5 6 7] * [Bf16x2; 2] [8 9];
    /// Products of `f32` without their last 13 bits, summed in `f32`. It needs sm_80.
    m16n8k8_tf32 = "m16n8k8.row.col.f32.tf32.tf32.f32" on reg32 u32: [f32; 4] [0 1 2 3] + [f32; 4] [4 5 6 7] * [f32; 2] [8 9];
    /// `i8` products, summed in a wrapping `i32`. It needs sm_80.
    m16n8k32_i8 = "m16n8k32.row.col.s32.s8.s8.s32" on reg32 u32: [i32; 4] [0 1 2 3] + [[i8; 4]; 4] [4 5 6 7] * [[i8; 4]; 2] [8 9];
    /// `u8` products, summed in a wrapping `i32`. It needs sm_80.
    m16n8k32_u8 = "m16n8k32.row.col.s32.u8.u8.s32" on reg32 u32: [i32; 4] [0 1 2 3] + [[u8; 4]; 4] [4 5 6 7] * [[u8; 4]; 2] [8 9];
    /// `f64` throughout. It needs sm_80.
    m8n8k4_f64 = "m8n8k4.row.col.f64.f64.f64.f64" on reg64 f64: [f64; 2] [0 1] + [f64; 1] [2] * [f64; 1] [3];
}

/// Loads `N` (1, 2 or 4) matrices of 8 × 8 16-bit elements from shared memory. It needs sm_75.
///
/// Lane `8 * i + r` gives the address of row `r` of matrix `i`. Each lane gets in register `i` that
/// matrix's row `g`, from column `2 * t`. `R` is any type of 32 bits, such as [`F16x2`].
///
/// # Safety
/// See [the module](self). Every lane's `row` is 16 aligned bytes of shared memory.
#[inline(always)]
pub unsafe fn ldmatrix<R: Pod, const N: usize>(row: *const impl Sized) -> [R; N] {
    // SAFETY: as the caller promises.
    unsafe { load(shared_address(row), false) }
}

/// [`ldmatrix`] of the transposed matrices, as a `b` that is stored row by row needs.
///
/// # Safety
/// As for that.
#[inline(always)]
pub unsafe fn ldmatrix_transposed<R: Pod, const N: usize>(row: *const impl Sized) -> [R; N] {
    // SAFETY: as the caller promises.
    unsafe { load(shared_address(row), true) }
}

/// The reverse of [`ldmatrix`]. It needs sm_90.
///
/// # Safety
/// As for that.
#[inline(always)]
pub unsafe fn stmatrix<R: Pod, const N: usize>(row: *mut impl Sized, registers: [R; N]) {
    let words: [u32; 4] = core::array::from_fn(|i| must_cast(registers[i % N]));
    let row = shared_address(row);
    macro_rules! store {
        ($count:literal, $($i:literal)*) => {
            // SAFETY: the caller answers for the warp and the addresses.
            unsafe {
                asm!(
                    concat!("stmatrix.sync.aligned.m8n8.", $count, ".shared.b16 [{row}], ", vector!($($i)*), ";"),
                    $(in(reg32) words[$i],)* row = in(reg32) row,
                )
            }
        };
    }
    match const { matrix_count(N) } {
        1 => store!("x1", 0),
        2 => store!("x2", 0 1),
        _ => store!("x4", 0 1 2 3),
    }
}

/// # Safety
/// As for [`ldmatrix`].
#[inline(always)]
unsafe fn load<R: Pod, const N: usize>(row: u32, is_transposed: bool) -> [R; N] {
    let mut words = [0u32; 4];
    macro_rules! load {
        ($kind:literal, $($i:literal)*) => {
            // SAFETY: the caller answers for the warp and the addresses.
            unsafe {
                asm!(
                    concat!("ldmatrix.sync.aligned.m8n8.", $kind, ".shared.b16 ", vector!($($i)*), ", [{row}];"),
                    $(out(reg32) words[$i],)* row = in(reg32) row,
                )
            }
        };
    }
    match (const { matrix_count(N) }, is_transposed) {
        (1, false) => load!("x1", 0),
        (2, false) => load!("x2", 0 1),
        (_, false) => load!("x4", 0 1 2 3),
        (1, true) => load!("x1.trans", 0),
        (2, true) => load!("x2.trans", 0 1),
        (_, true) => load!("x4.trans", 0 1 2 3),
    }
    core::array::from_fn(|i| must_cast(words[i]))
}

const fn matrix_count(count: usize) -> usize {
    assert!(matches!(count, 1 | 2 | 4), "one instruction moves 1, 2 or 4 matrices");
    count
}
