// Vectors are split before anything else is legalised, in signatures too.
#![feature(portable_simd)]
use core::simd::prelude::*;

#[inline(never)]
fn clamp(values: u8x4) -> u8x4 {
    values.saturating_add(u8x4::splat(9)).reverse()
}

#[cuda_std::kernel]
pub fn lanes(bytes: &[u8; 4], wide: &[i64; 4], out: &mut [u64; 2]) {
    let wide = i64x4::from_array(*wide);
    *out = [clamp(u8x4::from_array(*bytes)).reduce_max().into(), wide.abs().simd_gt(wide).to_bitmask()];
}
//@ has: (?s)\.func.*clamp.*\.entry lanes.*st\.global
//@ lacks: \.extern
