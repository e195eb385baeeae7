// C's maths and the libm crate's square root come from libdevice, not from compiler_builtins' software.
//@ dependency: libm = "0.2"
unsafe extern "C" {
    safe fn exp2f(x: f32) -> f32;
}

#[cuda_std::kernel]
pub fn bound(x: f32, out: &mut [f32; 2]) {
    *out = [exp2f(x), libm::sqrtf(x)];
}
//@ has: ex2\.approx
//@ has: sqrt\.rn\.f32
//@ lacks: bra
