//@ arch: sm_90 sm_120
use cuda_std::{bf16, prelude::*};

#[kernel]
pub fn exchange(a: Output<f16>, b: Output<bf16>) {
    for ((_, a), (_, b)) in a.into_iter().zip(b) {
        (*a, *b) = (f16::from_f32(b.to_f32()), bf16::from_f32(a.to_f32()));
    }
}
//@ has: cvt\.f32\.f16
//@ lacks: 32640
//@ has: cvt\.rn\.f16\.f32
//@ has: cvt\.rn\.bf16\.f32
