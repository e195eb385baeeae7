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
//! A program that uses this crate builds with no CUDA installed and starts with no driver. It never
//! gets the toolkit's link stub, in its plain `cust` calls either. [`quick_init`], [`load_ptx`] and the other
//! functions here are for those.
//!
//! The workspace's root manifest needs one patch, without which `cust` looks for a toolkit while it
//! builds:
//!
//! ```toml
//! [patch.crates-io]
//! find_cuda_helper = { path = "path/to/warpkiln/crates/find_cuda_helper" }
//! ```

#![warn(missing_docs)]

mod finished;
mod forward;
mod init;
mod launch;
mod module;
mod runtime;
mod status;
mod tensor_map;
mod typed;

pub use cust;
pub use finished::finished;
pub use init::{InitError, init, quick_init};
#[doc(hidden)]
pub use launch::{__argument, __launch_cooperative};
pub use launch::{LaunchError, allow_dynamic_shared, resident_blocks};
pub use module::{LoadError, load_ptx};
pub use runtime::panic::{KernelPanic, take_panic, watch_panics};
pub use status::DriverError;
pub use tensor_map::{Swizzle, TensorMap, TensorMapError};
pub use typed::{
    Argument, Arguments, Buffer, Device, Error, Graph, Image, Launch, Launcher, Module, Result,
    Rows, View, ViewMut, WithoutImage,
};
#[doc(hidden)]
pub use warpkiln_abi as abi;
pub use warpkiln_driver as driver;
