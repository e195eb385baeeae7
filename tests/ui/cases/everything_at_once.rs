#![feature(thread_local)]
use core::mem::MaybeUninit;
use cuda_std::{address_space, kernel};

unsafe extern "C" {
    fn getpid() -> u32;
    fn __nv_sinf(x: u64) -> u32;
}
#[inline(never)]
fn helper() -> u32 {
    unsafe { getpid() }
}
//@ error: `getpid` is not defined for the GPU\n +--> .*src/lib.rs:11:14
//@ error: kernel `faulty`\n +in `faulty` at .*\n +in `helper` at
//@ error: `__nv_sinf` is declared as `i32 \(i64\)`, but libdevice's is `float \(float\)`

#[thread_local]
static mut OWN: u32 = 0;
//@ error: OWN` is thread-local
#[address_space(shared)]
static mut ZEROED: [u32; 4] = [0; 4];
//@ error: shared static `\S*ZEROED` has an initial value
#[address_space(shared)]
static mut HUGE: MaybeUninit<[u8; 50_000]> = MaybeUninit::uninit();
//@ error: kernel `faulty` needs 500\d\d bytes of shared memory.*HUGE` \(50000 bytes\)
#[address_space(constant)]
static TABLE: [u8; 70_000] = [1; 70_000];
//@ error: needs 70000 bytes of constant memory.*TABLE

#[kernel]
pub unsafe fn faulty(i: usize, out: &mut [*const u8; 4]) {
    unsafe { ZEROED[i] = helper() + __nv_sinf(1) };
    *out = [(&raw const OWN).cast(), (&raw const HUGE).cast(), &TABLE[i], (&raw const ZEROED).cast()];
}
