//! The host side of Warpkiln: typed launches, with the driver found when it is first needed.
//!
//! ```
//! use warpkiln::prelude::*;
//!
//! // In a program, `warpkiln::compile_kernels!();` here gives it code for a GPU, and `Device::auto()` finds one.
//!
//! #[kernel]
//! fn double(x: &[f32], out: Output<f32>) {
//!     for (i, out) in out {
//!         *out = 2.0 * x[i];
//!     }
//! }
//!
//! # fn main() -> warpkiln::Result<()> {
//! let device = Device::cpu();
//! let (x, mut out) = (device.upload(&[1.0, 2.5])?, device.zeroed(2)?);
//! device.double(&x, &mut out)?;
//! assert_eq!(out.map(|x| x + 1.0)?.download()?, [3.0, 6.0]);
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
#![cfg_attr(target_os = "cuda", allow(dead_code, reason = "there is no CPU executor to use it"))]

// Each group uses only the groups above it.

mod calls;

mod runtime;

mod driver;

mod error;

mod backend;

mod stream;

mod arguments;
mod closure;
mod device;
mod elementwise;
mod event;
mod graph;
mod image;
mod instances;
mod launch;
mod launcher;
mod memory;
mod module;
mod on_use;
mod profiling;

pub mod algorithms;

pub mod prelude;

#[cfg(feature = "cust")]
mod on_cust;

#[cfg(feature = "cust")]
pub mod raw;

pub use arguments::{Argument, Arguments};
pub use calls::{DriverError, init::InitError};
pub use cuda_std;
#[doc(inline)]
pub use cuda_std::cpu_settings::CpuSettings;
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
    captured::{AtomicView, ScatterView},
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
pub use on_use::Shaping;
pub use profiling::{Range, range};
pub use runtime::panic::{KernelPanic, take_panic};
#[doc(hidden)]
pub use warpkiln_abi as abi;
#[cfg(all(feature = "compiler", not(target_os = "cuda")))]
#[doc(hidden)]
pub use warpkiln_compiler::with_builder as __with_builder;
#[doc(hidden)]
pub use {instances::register as __register_manifest, warpkiln_macros::compile as __compile};
