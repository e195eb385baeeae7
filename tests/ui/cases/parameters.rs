use cuda_std::prelude::*;

type Hidden<'a> = &'a mut [f32];

#[kernel]
pub fn exclusive(_: Hidden) {}
//@ error: a kernel cannot take `&mut \[T\]`
#[kernel]
pub fn owning(_: Vec<u8>) {}
//@ error: a type that needs dropping
