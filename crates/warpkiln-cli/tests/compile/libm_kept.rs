//@ flags: --keep-libm
//@ dependency: libm = "0.2"
#[cuda_std::kernel]
pub fn software(x: f32, out: &mut f32) {
    *out = libm::exp2f(x);
}
//@ lacks: ex2\.approx
