// One copy of the loop keeps its checks. The other has none, counts in 32 bits, and is unrolled four times.
#[cuda_std::kernel]
pub unsafe fn dot(a: &[f32], b: &[f32], n: usize, stride: usize, out: *mut f32) {
    let mut sum = 0.0;
    for k in 0..n {
        sum += a[k] * b[k * stride + 3];
    }
    unsafe { out.write(sum) }
}
//@ has: (?:add\.rn\.f32[^$@]*){4}setp\.\w+\.[bsu]32[^$]*bra
//@ has: panic_bounds_check
//@ IR 2 of: fmul
//@ IR has: llvm\.loop\.unroll\.disable
// The counts are for one body.
//@ flags: --disable-pass fast-path
