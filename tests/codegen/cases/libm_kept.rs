// Only what IEEE 754 fixes is replaced. libm's own `exp2f` works in `f64`.
//@ dependency: libm = "0.2"
#[cuda_std::kernel]
pub fn software(x: f32, y: f64, out: &mut ([f32; 4], [f64; 2])) {
    *out = (
        [libm::exp2f(x), libm::sqrtf(x), libm::fmaf(x, x, 2.0), libm::floorf(x)],
        [libm::sqrt(y), libm::fma(y, y, 2.0)],
    );
}
//@ has: mul\.rn\.f64
//@ lacks: ex2\.approx
//@ has: sqrt\.rn\.f32
//@ has: sqrt\.rn\.f64
//@ has: cvt\.rmi\.f32\.f32
//@ 1 of: fma\.rn\.f32
//@ 1 of: fma\.rn\.f64
