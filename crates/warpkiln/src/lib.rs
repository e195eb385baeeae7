//! The host side of Warpkiln: [`cust`], with the driver found when it is first needed.
//!
//! A program that uses this crate builds with no CUDA installed and starts with no driver. It never
//! gets the toolkit's link stub, in its plain `cust` calls either.
//!
//! ```
//! match warpkiln::quick_init() {
//!     Ok(_context) => println!("ready to load a module and launch"),
//!     Err(error) => eprintln!("{error}"),
//! }
//! ```
//!
//! The workspace's root manifest needs one patch, without which `cust` looks for a toolkit while it
//! builds:
//!
//! ```toml
//! [patch.crates-io]
//! find_cuda_helper = { path = "path/to/warpkiln/crates/find_cuda_helper" }
//! ```

#![warn(missing_docs)]

mod forward;
mod init;
mod launch;
mod module;
mod panic;
mod status;
mod tensor_map;

pub use cust;
pub use init::{InitError, init, quick_init};
#[doc(hidden)]
pub use launch::{__argument, __launch_cooperative};
pub use launch::{LaunchError, allow_dynamic_shared, resident_blocks};
pub use module::{LoadError, load_ptx};
pub use panic::{KernelPanic, take_panic, watch_panics};
pub use tensor_map::{Swizzle, TensorMap, TensorMapError};
pub use warpkiln_driver as driver;
