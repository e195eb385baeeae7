//! Twelve kernels as a user would write them. Each has a twin in `benches/twins`.

#![forbid(unsafe_code)]

pub mod collective;
pub mod dense;
pub mod sha256;
pub mod streaming;
