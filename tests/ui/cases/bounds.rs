use cuda_std::{constant, kernel};

#[kernel(max_threads = 2048)]
pub fn too_many() {}
//@ error: `max_threads` must be from 1 to 1024
#[kernel(block = (32, 0))]
pub fn empty_block() {}
//@ error: a `block` must have from 1 to 1024 threads
#[kernel(max_registers = 8)]
pub fn too_few() {}
//@ error: `max_registers` must be from 24 to 255
#[kernel(min_blocks = 2)]
pub fn no_size() {}
//@ error: add `max_threads` or `block`
#[kernel(block = 32, max_threads = 64)]
pub fn both() {}
//@ error: `block` already sets `max_threads`
#[constant]
static PLAIN: u32 = 1;
//@ error: make it a `cuda_std::Constant<u32>`
