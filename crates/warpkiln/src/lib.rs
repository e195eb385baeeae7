//! The host side of Warpkiln: typed launches, with the driver found when it is first needed.
//!
//! ```
//! use cuda_std::all::*;
//!
//! #[kernel]
//! pub fn double(x: &[f32], out: Output<f32>) {
//!     for (i, out) in out {
//!         *out = 2.0 * x[i];
//!     }
//! }
//!
//! # fn main() -> warpkiln::Result<()> {
//! // For a GPU, `Device::auto()` and the type that `include_kernels!` defines.
//! let device = warpkiln::Device::cpu();
//! let module = device.load::<warpkiln::WithoutImage>()?;
//!
//! let (x, mut out) = (device.upload(&[1.0, 2.5])?, device.zeroed(2)?);
//! module.double(&x, &mut out)?;
//! assert_eq!(out.download()?, [2.0, 5.0]);
//! # Ok(()) }
//! ```
//!
//! Typed launches rest on one rule: what is done to a buffer happens in the order of the calls, on whichever streams.
//! That holds for uploads, launches, downloads and freeing, so a borrow need only last for the call.
//!
//! A program that uses this crate builds with no CUDA installed and starts with no driver. It never gets the toolkit's
//! link stub.
//!
//! The default feature `cust` adds `as_cust`, `load_ptx` and `raw`, and gives plain `cust` calls the same driver. It needs
//! one patch in the workspace's root manifest, without which `cust` looks for a toolkit while it builds. A library turns
//! the feature off, so that its users need no patch.
//!
//! ```toml
//! [patch.crates-io]
//! find_cuda_helper = { path = "path/to/warpkiln/crates/find_cuda_helper" }
//! ```

#![warn(missing_docs)]

// Each group uses only the groups above it.

mod calls;

mod runtime;

mod driver;

mod error;

mod backend;

mod stream;

mod arguments;
mod device;
mod event;
mod graph;
mod image;
mod launch;
mod launcher;
mod memory;
mod module;
mod profiling;

#[cfg(feature = "cust")]
mod on_cust;

#[cfg(feature = "cust")]
pub mod raw;

pub use arguments::{Argument, Arguments};
pub use calls::{DriverError, init::InitError};
#[cfg(feature = "cust")]
pub use cust;
pub use device::Device;
pub use driver::{
    launch::LaunchError,
    module::LoadError,
    tensor_map::{Swizzle, TensorMap, TensorMapError},
};
pub use error::{Error, Result};
pub use event::Event;
pub use graph::Graph;
pub use image::{Image, WithoutImage};
pub use launch::{Dimensions, Launch, Size};
pub use launcher::Launcher;
pub use memory::{
    buffer::Buffer,
    pinned::{Pinned, PinnedMut, PinnedRef},
    shaped::{Rows, Shaped, ShapedMut},
    view::{View, ViewMut},
};
pub use module::Module;
#[cfg(feature = "cust")]
pub use on_cust::{
    calls::{load_ptx, watch_panics},
    launch::allow_dynamic_shared,
};
pub use profiling::{Range, range};
pub use runtime::panic::{KernelPanic, take_panic};
#[doc(hidden)]
pub use warpkiln_abi as abi;
pub use warpkiln_cpu::Settings as CpuSettings;
