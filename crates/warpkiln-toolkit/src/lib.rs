//! Finds, or installs, everything that Warpkiln compiles with.
//!
//! [`Toolkit`] is NVIDIA's part (libnvvm, libdevice, ptxas) and [`Compiler`] is Rust's (rustc, its
//! libLLVM, rust-src). Finding never touches the network; only [`setup`] does.

mod arch;
mod compiler;
mod cpp;
mod cuda;
mod environment;
mod error;
pub mod pins;
mod resources;
mod rust_src;
pub mod setup;
pub mod store;

pub use arch::NvvmArch;
pub use compiler::Compiler;
pub use cpp::CppTools;
pub use cuda::{CudaRelease, Toolkit};
pub use environment::{Environment, settings};
pub use error::{Error, IoContext, Result};
pub use resources::Resources;
