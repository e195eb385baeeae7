// ptxas would still fuse a `mul` and an `add` that had no rounding mode.
//@ flags: --no-fma
#[cuda_std::kernel]
pub fn separate(a: f32, b: f32, c: f32, out: &mut f32) {
    *out = a * b + c;
}
//@ has: mul\.rn\.f32
//@ has: add\.rn\.f32
//@ lacks: fma
