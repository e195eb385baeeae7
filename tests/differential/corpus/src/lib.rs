//! Unmodified published crates, each doing real work in a kernel.
//!
//! The host and the device may build a crate with different features and different SIMD code, so a
//! case reports only what neither can change. Fixed data goes through `black_box`, or the compiler
//! would compute the published answers in the GPU's place.

#![no_std]

extern crate alloc;

#[cfg(feature = "crypto")]
pub mod crypto;
#[cfg(feature = "data")]
pub mod data;
#[cfg(feature = "numerics")]
pub mod numerics;
