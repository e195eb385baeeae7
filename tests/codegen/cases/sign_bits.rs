// Rust changes a NaN's sign like any other, and PTX's `abs` and `neg` do not.
#[cuda_std::kernel]
pub fn signs(a: f32, b: f64, narrow: &mut [f32; 3], wide: &mut [f64; 3]) {
    *narrow = [a.abs(), -a, a.copysign(narrow[0])];
    *wide = [b.abs(), -b, b.copysign(wide[0])];
}
//@ has: xor\.b32
//@ has: xor\.b64
//@ lacks: (abs|neg|copysign)\.f
