use cuda_std::{address_space, kernel};

#[kernel(instances(one<u8>))]
pub fn plain(_: u8) {}
//@ error: this kernel is not generic
#[kernel(instances(one<u8, u8>))]
pub fn miscounted<T>(_: T) {}
//@ error: an instance is a name and the kernel's 1 generic arguments
#[kernel]
pub fn returns() -> u32 { 1 }
//@ error: a kernel cannot return a value
#[kernel]
pub fn café() {}
//@ error: only ASCII
#[address_space(texture)]
static A: u8 = 0;
//@ error: expected `global`, `shared`, `constant` or `local`
#[kernel(threads = 32)]
pub fn unknown_argument() {}
//@ error: takes only `max_threads`, `min_blocks`, `max_registers`, `block`, `cluster`
#[kernel(block = 32, block = 64)]
pub fn repeated_argument() {}
//@ error: `block` is given twice
#[kernel(cluster = (1, 2, 1, 1))]
pub fn four_dimensions() {}
//@ error: a shape is `x`
#[kernel]
pub fn no_loop() {
    #[unroll]
    let _ = 1;
}
//@ error: `#\[unroll\]` goes on a `for`
#[cuda_std::externally_visible]
pub fn mangled() {}
//@ error: add `#\[unsafe\(no_mangle\)\]`
