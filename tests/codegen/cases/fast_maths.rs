//@ flags: --ftz --fast-sqrt --fast-div

#[cuda_std::kernel]
pub fn fast(a: f32, b: f32, out: &mut [f32; 2]) {
    *out = [a.sqrt(), a / b];
}
//@ has: sqrt\.approx\.ftz\.f32
//@ has: div\.(approx|full)\.ftz\.f32
