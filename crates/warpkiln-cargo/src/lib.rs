//! Runs cargo and rustc for the GPU: the device sysroot, the flags, and the target folder.
//!
//! It knows nothing of the back end, so Nix keeps what it has built when that changes.

// Each uses only those above it.

mod error;

pub mod arguments;
pub mod build_script;
pub mod symptoms;
pub mod unit_graph;

mod command;

pub mod sysroot;

pub mod special;

pub mod rustflags;
mod sharing;

pub mod device;

pub use error::Error;

use std::hash::{DefaultHasher, Hash, Hasher};

type Result<T, E = Error> = std::result::Result<T, E>;

/// A short name for a value. It may change with the compiler, which only costs a rebuild.
pub fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
