//@ flags: --fma
#[cuda_std::kernel]
pub fn contract(a: f32, b: f32, c: f32, out: &mut f32) {
    *out = a * b + c;
}
//@ has: fma\.rn\.f32
//@ lacks: mul\.
