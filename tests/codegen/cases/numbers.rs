use cuda_std::{packed::*, prelude::*, random::Philox, wide::Wide, *};

#[kernel]
pub fn approximate(x: f32, out: &mut [f32; 9]) {
    *out = [fast::sin, fast::cos, fast::exp2, fast::log2, fast::sqrt, fast::rsqrt, fast::recip, fast::tanh, |x| fast::div(2.0, x)].map(|function| function(x));
}
//@ 8 of: (sin|cos|ex2|lg2|sqrt|rsqrt|rcp|div)\.approx\.ftz\.f32
//@ has: tanh\.approx\.f32

#[kernel]
pub fn halves(x: [f32; 2], a: &mut [F16x2; 2], b: &mut [Bf16x2; 2], out: &mut f32) {
    a[0] = (a[0] * F16x2::from_f32s(x)).min(a[1]);
    b[0] = b[0].mul_add(b[1], Bf16x2::from_f32s(x)).max(b[1]);
    *out = f16::narrow(x[0]).widen();
}
//@ has: fma\.rn\.f16x2
//@ has: cvt\.rn\.f16\.f32
//@ has: cvt\.f32\.f16
//@ sm_120 has: cvt\.rn\.f16x2\.f32[\s\S]*min\.f16x2
//@ sm_120 has: cvt\.rn\.bf16x2\.f32[\s\S]*fma\.rn\.bf16x2[\s\S]*max\.bf16x2
//@ sm_75 lacks: \.bf16

#[kernel]
pub fn wide_and_random(seed: &Wide<[u64; 2]>, out: &mut Wide<[f32; 4]>) {
    let mut random = Philox::new(seed.load()[0], seed.load()[1]);
    out.store([(); 4].map(|()| random.uniform_f32()));
}
//@ has: ld\.(global\.nc\.)?v4\.b32
//@ has: st\.v4\.b32
//@ lacks: __local_depot
