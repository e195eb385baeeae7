//! Questions to the lanes of a mask.

use super::shuffle::warp_shuffle_idx;

/// A bit for each lane of `mask` whose `predicate` is true.
///
/// # Safety
/// See [the module](crate::warp).
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub unsafe fn warp_vote_ballot(mask: u32, predicate: bool) -> u32 {
    #[cfg(not(target_os = "cuda"))]
    return super::lanes_where(mask, predicate.into(), |vote| vote != 0);
    let votes;
    // SAFETY: the caller answers for the mask.
    unsafe {
        asm!(
            "{{ .reg .pred p; setp.ne.u32 p, {1}, 0; vote.sync.ballot.b32 {0}, p, {2}; }}",
            out(reg32) votes, in(reg32) u32::from(predicate), in(reg32) mask, options(nomem, nostack),
        );
    }
    votes
}

/// Whether `predicate` is true in every lane of `mask`.
///
/// # Safety
/// See [the module](crate::warp).
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub unsafe fn warp_vote_all(mask: u32, predicate: bool) -> bool {
    // SAFETY: the caller answers for the mask.
    unsafe { warp_vote_ballot(mask, !predicate) == 0 }
}

/// Whether `predicate` is true in some lane of `mask`.
///
/// # Safety
/// See [the module](crate::warp).
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub unsafe fn warp_vote_any(mask: u32, predicate: bool) -> bool {
    // SAFETY: the caller answers for the mask.
    unsafe { warp_vote_ballot(mask, predicate) != 0 }
}

/// A value that lanes can compare, bit for bit. It needs sm_70.
pub trait WarpMatchValue: Sized {
    /// [`warp_match_any`].
    ///
    /// # Safety
    /// See [the module](crate::warp).
    unsafe fn match_any(mask: u32, value: Self) -> u32;

    /// [`warp_match_all`].
    ///
    /// # Safety
    /// See [the module](crate::warp).
    unsafe fn match_all(mask: u32, value: Self) -> Option<u32>;
}

#[cfg(not(target_os = "cuda"))]
fn bits(value: impl bytemuck::Pod) -> u64 {
    bytemuck::bytes_of(&value).iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

macro_rules! match_values {
    ($($register:ident $bits:literal: $($ty:ty),*;)*) => {$($(
        impl WarpMatchValue for $ty {
            #[inline(always)]
            #[cfg_attr(not(target_os = "cuda"), track_caller)]
            unsafe fn match_any(mask: u32, value: Self) -> u32 {
                #[cfg(not(target_os = "cuda"))]
                return super::lanes_where(mask, bits(value), |other| other == bits(value));
                let lanes;
                // SAFETY: the caller answers for the mask.
                unsafe {
                    asm!(
                        concat!("match.any.sync.b", $bits, " {}, {}, {};"),
                        out(reg32) lanes, in($register) value, in(reg32) mask, options(nomem, nostack),
                    );
                }
                lanes
            }

            #[inline(always)]
            #[cfg_attr(not(target_os = "cuda"), track_caller)]
            unsafe fn match_all(mask: u32, value: Self) -> Option<u32> {
                #[cfg(not(target_os = "cuda"))]
                return (super::lanes_where(mask, bits(value), |other| other != bits(value)) == 0).then_some(mask);
                let lanes: u32;
                // SAFETY: the caller answers for the mask.
                unsafe {
                    asm!(
                        concat!("match.all.sync.b", $bits, " {}, {}, {};"),
                        out(reg32) lanes, in($register) value, in(reg32) mask, options(nomem, nostack),
                    );
                }
                (lanes != 0).then_some(lanes)
            }
        }
    )*)*};
}

match_values! {
    reg32 32: u32, i32, f32;
    reg64 64: u64, i64, f64;
}

/// The lanes of `mask` that passed the same bits as this one. It needs sm_70.
///
/// # Safety
/// See [the module](crate::warp).
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub unsafe fn warp_match_any<T: WarpMatchValue>(mask: u32, value: T) -> u32 {
    // SAFETY: the caller answers for the mask.
    unsafe { T::match_any(mask, value) }
}

/// `Some(mask)` if all its lanes passed the same bits. It needs sm_70.
///
/// # Safety
/// See [the module](crate::warp).
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub unsafe fn warp_match_all<T: WarpMatchValue>(mask: u32, value: T) -> Option<u32> {
    // SAFETY: the caller answers for the mask.
    unsafe { T::match_all(mask, value) }
}

/// What [`warp_reduce`] does with the values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WarpReductionOp {
    /// The wrapping sum.
    Add,
    /// The least.
    Min,
    /// The greatest.
    Max,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive-or.
    Xor,
}

/// A value that [`warp_reduce`] takes. [`reduce`](crate::warp::reduce) takes any other.
pub trait WarpReduceValue: Sized {
    /// [`warp_reduce`].
    ///
    /// # Safety
    /// As for that.
    unsafe fn reduce(mask: u32, value: Self, op: WarpReductionOp) -> Self;
}

macro_rules! reduce_values {
    ($($ty:ty = $name:literal),*) => {$(
        impl WarpReduceValue for $ty {
            #[inline(always)]
            unsafe fn reduce(mask: u32, value: Self, op: WarpReductionOp) -> Self {
                macro_rules! by {
                    ($instruction:expr, $operator:expr) => {
                        if cfg!(target_feature = "compute_80") {
                            let result;
                            // SAFETY: the caller answers for the mask.
                            unsafe {
                                asm!(
                                    concat!("redux.sync.", $instruction, " {}, {}, {};"),
                                    out(reg32) result, in(reg32) value, in(reg32) mask, options(nomem, nostack),
                                );
                            }
                            result
                        } else {
                            let lanes = (0..32).filter(|lane| mask >> lane & 1 != 0);
                            // SAFETY: likewise, and every lane goes through the same sources.
                            let values = lanes.map(|lane| unsafe { warp_shuffle_idx(mask, value, lane, 32) }.0);
                            values.reduce($operator).unwrap_or(value)
                        }
                    };
                }
                match op {
                    WarpReductionOp::Add => by!(concat!("add.", $name), Self::wrapping_add),
                    WarpReductionOp::Min => by!(concat!("min.", $name), Self::min),
                    WarpReductionOp::Max => by!(concat!("max.", $name), Self::max),
                    WarpReductionOp::And => by!("and.b32", |a, b| a & b),
                    WarpReductionOp::Or => by!("or.b32", |a, b| a | b),
                    WarpReductionOp::Xor => by!("xor.b32", |a, b| a ^ b),
                }
            }
        }
    )*};
}
reduce_values!(u32 = "u32", i32 = "s32");

/// The values of the lanes in `mask` combined, in each of them. From sm_80 it is one instruction.
///
/// # Safety
/// See [the module](crate::warp). None of those lanes may have ended.
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub unsafe fn warp_reduce<T: WarpReduceValue>(mask: u32, value: T, op: WarpReductionOp) -> T {
    // SAFETY: the caller answers for the mask.
    unsafe { T::reduce(mask, value, op) }
}
