//! Twelve kernels as a user would write them. Each has a twin in `benches/twins`.

#![forbid(unsafe_code)]

mod collective;
mod dense;
mod sha256;
mod streaming;
