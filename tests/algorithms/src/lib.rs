//! Property tests of `warpkiln::algorithms` against `std`. They run on `Device::auto()`, with more and larger sizes on a
//! GPU, unless a sanitizer is watching.

#![cfg(test)]

warpkiln::compile_kernels!();

mod cases;

mod failures;
mod graphs;
mod huge;
mod lookups;
mod reductions;
mod scans;
mod selections;
mod sorts;
