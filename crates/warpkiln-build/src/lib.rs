//! Compiles a Rust kernel crate to PTX, from a build script or any other program.
//!
//! ```no_run
//! // build.rs
//! cuda_builder::CudaBuilder::new("kernels").embed().unwrap();
//! ```
//!
//! [`CudaBuilder::build`] gives a PTX file instead, for any other host library.

#![warn(missing_docs)]

// Each uses only those above it.

mod error;

mod symptoms;

pub mod sysroot;

mod cargo;

mod diagnose;
mod embed;
mod host;
mod module_cache;

mod builder;

pub use builder::{CudaBuilder, DebugInfo, EmitOption};
pub use error::CudaBuilderError;
pub use warpkiln_toolkit::NvvmArch;

use std::hash::{DefaultHasher, Hash, Hasher};

type Result<T, E = CudaBuilderError> = std::result::Result<T, E>;

/// A short name for a value. It may change with the compiler, which only costs a rebuild.
fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
