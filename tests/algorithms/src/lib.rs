//! Property tests of `warpkiln::algorithms` against `std`. They run on `Device::auto()`, with more and larger sizes on a
//! GPU. `ALGORITHMS_SMALL=1` keeps to the CPU's sizes there too, which suits the sanitizers.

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
