//! Compiles a Rust kernel crate to PTX, from a build script or any other program.
//!
//! ```no_run
//! // build.rs
//! cuda_builder::CudaBuilder::new("kernels").embed().unwrap();
//! ```
//!
//! [`CudaBuilder::build`] gives a PTX file instead, for any other host library.

#![warn(missing_docs)]

mod archive;
mod build_script;
mod builder;
mod cargo_arguments;
mod crate_graph;
mod device_cargo;
mod error;
mod failure;
mod host;
mod image;
mod module_cache;
mod needs_std;
mod rustflags;
pub mod sysroot;
mod unit_graph;
mod watch;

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
