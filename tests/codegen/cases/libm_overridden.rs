// libdevice's Bessel functions have a smaller domain.
//@ flags: --override-libm
//@ dependency: libm = "0.2"
#[cuda_std::kernel]
pub fn hardware(x: f32, n: i32, out: &mut [f32; 2]) {
    *out = [libm::exp2f(x), libm::jnf(n, x)];
}
//@ IR has: @__nv_exp2f
//@ IR lacks: @__nv_[jy][01n]
