// Nothing links `cuda_std`, so rustc complains of a missing panic handler first.
pub fn add(a: u32, b: u32) -> u32 {
    a + b
}
//@ error: `no_cuda_std` has no kernel\nhelp: mark a function
