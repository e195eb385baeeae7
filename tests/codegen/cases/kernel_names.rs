// A kernel may share its name with a C function that the module also uses, or with a keyword.
#![no_std]
#![deny(warnings, unused)]
use cuda_std::{GpuFloat, kernel};

#[kernel]
#[unsafe(no_mangle)]
pub extern "C" fn sinf(x: f32, out: &mut f32) {
    *out = x.sin();
}
//@ has: \.entry sinf\(

#[kernel]
pub fn memcmp(a: &[u8], b: &[u8], out: &mut bool) {
    *out = a == b;
}
//@ has: \.entry memcmp\(

#[kernel]
pub fn r#loop() {}
//@ has: \.entry loop\(
