//! Everyday kernels as they were first written, in batches of ten. None may be tuned: a slow one is a fault
//! of the compiler. Each batch was measured before the optimiser had seen it.

#![no_std]
#![forbid(unsafe_code)]
#![allow(clippy::needless_range_loop, clippy::manual_clamp, reason = "people write both ways")]

pub mod fifth;
pub mod first;
pub mod fourth;
pub mod second;
pub mod seventh;
pub mod sixth;
pub mod third;
