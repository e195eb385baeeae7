use cuda_std::{address_space, kernel};

#[kernel]
pub fn generic<T>(_: T) {}
//@ error: a kernel cannot be generic
#[kernel]
pub fn returns() -> u32 { 1 }
//@ error: a kernel cannot return a value
#[kernel]
pub fn café() {}
//@ error: only ASCII
#[address_space(texture)]
static A: u8 = 0;
//@ error: expected `global`, `shared` or `constant`
#[address_space(local)]
static B: u8 = 0;
//@ error: no statics in local memory
