//! Compiles a Rust kernel crate to PTX, from a build script or any other program.
//!
//! ```no_run
//! // build.rs
//! let out = std::path::PathBuf::from(std::env::var_os("OUT_DIR").unwrap());
//! cuda_builder::CudaBuilder::new("kernels").copy_to(out.join("kernels.ptx")).build().unwrap();
//! ```

#![warn(missing_docs)]

mod build_script;
mod builder;
mod device_cargo;
mod error;
mod module_cache;
pub mod sysroot;

pub use builder::{CudaBuilder, DebugInfo, EmitOption};
pub use error::CudaBuilderError;
pub use warpkiln_toolkit::NvvmArch;

use std::hash::{DefaultHasher, Hash, Hasher};

type Result<T> = std::result::Result<T, CudaBuilderError>;

/// A short name for a value. It may change with the compiler, which only costs a rebuild.
fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
