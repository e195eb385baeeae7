//! The host side of Warpkiln: typed launches on [`cust`], with the driver found when it is first needed.
//!
//! ```
//! use cuda_std::prelude::*;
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
//! let double = device.load::<warpkiln::WithoutImage>()?.kernel::<DoubleKernel>()?;
//!
//! let (x, mut out) = (device.upload(&[1.0, 2.5])?, device.zeroed(2)?);
//! double.launch(2, (&x, &mut out))?;
//! assert_eq!(out.download()?, [2.0, 5.0]);
//! # Ok(()) }
//! ```
//!
//! Typed launches rest on one rule: everything that touches a buffer goes into the one stream of the [`Device`] that
//! made it. So uploads, launches, downloads and freeing happen in the order of the calls, and a borrow need only last
//! for the call.
//!
//! A program that uses this crate builds with no CUDA installed and starts with no driver. It never
//! gets the toolkit's link stub, in its plain `cust` calls either. [`load_ptx`], [`take_panic`] and [`raw`]
//! are for those.
//!
//! The workspace's root manifest needs one patch, without which `cust` looks for a toolkit while it
//! builds:
//!
//! ```toml
//! [patch.crates-io]
//! find_cuda_helper = { path = "path/to/warpkiln/crates/find_cuda_helper" }
//! ```

#![warn(missing_docs)]

// Each group uses only the groups above it.

mod calls;

mod runtime;

mod exports;

mod on_cust;

mod error;

mod backend;

mod arguments;
mod buffer;
mod device;
mod graph;
mod image;
mod launch;
mod launcher;
mod memory;
mod module;

pub mod raw;

pub use arguments::{Argument, Arguments};
pub use buffer::{Buffer, Rows, View, ViewMut};
pub use calls::{DriverError, init::InitError};
pub use cust;
pub use device::Device;
pub use error::{Error, Result};
pub use graph::Graph;
pub use image::{Image, WithoutImage};
pub use launch::Launch;
pub use launcher::Launcher;
pub use module::Module;
pub use on_cust::{
    launch::{LaunchError, allow_dynamic_shared},
    module::{LoadError, load_ptx},
    tensor_map::{Swizzle, TensorMap, TensorMapError},
};
pub use runtime::panic::{KernelPanic, take_panic, watch_panics};
#[doc(hidden)]
pub use warpkiln_abi as abi;
