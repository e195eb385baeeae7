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

mod cargo;

mod cpp;
mod embed;
mod host;
mod module_cache;

mod diagnose;

mod wrapper;

mod kernel_crate;
mod placeholder;
mod program;

mod builder;

mod for_macros;

pub use builder::{CudaBuilder, DebugInfo, DeviceLibrary, EmitOption};
pub use error::CudaBuilderError;
pub use for_macros::program_for_macros;
pub use warpkiln_cargo::sysroot;
pub use warpkiln_toolkit::NvvmArch;

use warpkiln_cargo::{digest, symptoms};

type Result<T, E = CudaBuilderError> = std::result::Result<T, E>;
