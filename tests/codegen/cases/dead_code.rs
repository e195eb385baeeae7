// With `--trap-only` no message, formatting code or stack frame is left. Nor is unused code, so an
// undefined symbol in it is no error.
unsafe extern "C" {
    fn host_only();
}

#[unsafe(no_mangle)]
pub unsafe fn unused() {
    unsafe { host_only() }
}

#[cuda_std::kernel]
pub fn checked(values: &[f32], i: usize, out: &mut f32) {
    assert_eq!(values.len() % 2, 0, "odd length, with {}", values[0]);
    *out = values[i] + values[1..i].last().expect("not empty") + (100 / i) as f32;
}
//@ flags: --trap-only
//@ has: trap;
//@ lacks: core_|output_|\.local|\.global \.align
