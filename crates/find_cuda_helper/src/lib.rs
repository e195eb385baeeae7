//! Stands in, through `[patch.crates-io]`, for the crate that `cust`'s build scripts call.
//!
//! The original panics where there is no CUDA toolkit, and otherwise links libcuda, so that the
//! program cannot start without a driver. The `warpkiln` crate defines the driver's functions itself.

/// Links nothing.
pub fn include_cuda() {
    // Without a directive, cargo would scan the whole package for changes on every build.
    println!("cargo::rerun-if-changed=build.rs");
}
