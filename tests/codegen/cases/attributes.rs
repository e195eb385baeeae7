use cuda_std::{device, externally_visible, gpu_only, kernel};

#[kernel(max_threads = 4 * 32, min_blocks = 3)]
pub fn bounded() {}
//@ has: \.maxntid 128
//@ has: \.minnctapersm 3
#[kernel(block = (8, 4), max_registers = 40)]
pub fn exact() {}
//@ has: \.reqntid 8, 4, 1
//@ has: \.maxnreg 40

#[gpu_only]
#[inline(always)]
fn tick(counter: u32) {
    cuda_std::misc::profiler_counter(counter);
}

#[device]
fn helper() {
    #[unroll(1)]
    for _ in 0..4 {
        tick(0);
        #[unroll]
        for _ in 0..200 {
            tick(1);
        }
    }
}
//@ 1 of: pmevent 0;
//@ 200 of: pmevent 1;
//@ has: \.pragma "nounroll"

#[kernel]
pub fn loops() {
    helper();
    #[unroll(5)]
    for _ in 0..1000 {
        tick(2);
    }
}
//@ 5 of: pmevent 2;

#[externally_visible]
#[unsafe(no_mangle)]
pub extern "C" fn thrice(x: u32) -> u32 {
    3 * x
}
//@ has: \.visible \.func .* thrice\(
