//@ flags: --dev
#[cuda_std::kernel]
pub fn add(a: u32, b: u32, out: &mut u32) {
    *out = a + b;
}
//@ has: trap;
