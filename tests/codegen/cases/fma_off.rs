// ptxas would still fuse a `mul` and an `add` that had no rounding mode.
use cuda_std::kernel;

#[kernel]
pub fn separate(a: f32, b: f32, c: f32, out: &mut f32) {
    *out = a * b + c;
}
//@ 1 of: mul\.rn\.f32
//@ 1 of: add\.rn\.f32

#[kernel(fma)]
pub fn for_one_kernel(a: f64, b: f64, c: f64, out: &mut [f64; 3]) {
    *out = [a * b + c, a * c - b, a - b * c];
}
//@ 3 of: fma\.rn\.f64
//@ lacks: mul\.rn\.f64

#[kernel]
pub fn by_name(a: f32, b: f32, c: f32, out: &mut f32) {
    *out = a.mul_add(b, c);
}
//@ 1 of: fma\.rn\.f32
