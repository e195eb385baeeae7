//! Warpkiln's device library.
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
//! ```
//!
//! | For | See |
//! |---|---|
//! | Results and parameters | [`Output`], [`Output2d`], [`OutputChunks`], [`Constant`], [`GridConstant`] |
//! | Threads together | [`thread`], [`warp`], [`block`], [`cluster`], [`grid`] |
//! | Memory | [`mod@shared`], [`atomic`], [`wide`], [`mem`], [`ptr`] |
//! | Numbers | [`GpuFloat`], [`FloatExt`], [`fast`], [`packed`], [`random`], [`intrinsics`] |
//! | Tensor cores and their copies | [`mma`], [`wgmma`], [`cp_async`], [`mbarrier`], [`tma`] |
//!
//! A kernel crate also compiles for the host, so that the host can share its types and functions, and
//! `warpkiln::Device::cpu` can run its kernels. There, what only the hardware has panics.

#![no_std]
#![cfg_attr(
    target_os = "cuda",
    feature(alloc_error_handler),
    feature(asm_experimental_arch, core_intrinsics, formatting_options, link_llvm_intrinsics),
    allow(internal_features)
)]
// On the host an `asm!` is a panic, which uses nothing and leaves the rest unreachable.
#![cfg_attr(
    not(target_os = "cuda"),
    allow(dead_code, unreachable_code, unused_mut, unused_variables),
    allow(clippy::extra_unused_type_parameters, clippy::if_same_then_else, clippy::never_loop)
)]
#![warn(missing_docs)]

extern crate alloc;
#[cfg(not(target_os = "cuda"))]
extern crate std;

#[macro_use]
mod ptx;

pub mod atomic;
pub mod block;
pub mod cluster;
mod constant;
mod convergence;
pub mod cp_async;
#[cfg(not(target_os = "cuda"))]
#[doc(hidden)]
pub mod cpu;
pub mod data;
#[cfg(any(target_os = "cuda", test))]
mod decimal;
pub mod fast;
pub mod float;
mod float_ext;
pub mod grid;
pub mod intrinsics;
pub mod io;
#[doc(hidden)]
pub mod kernel_abi;
#[cfg(not(target_os = "cuda"))]
pub mod launcher;
pub mod mbarrier;
pub mod mem;
pub mod misc;
pub mod mma;
pub mod output;
pub mod packed;
pub mod ptr;
pub mod random;
#[cfg(target_os = "cuda")]
mod runtime;
pub mod shared;
pub mod thread;
pub mod tma;
pub mod warp;
pub mod wgmma;
pub mod wide;
mod words;

pub use bytemuck;
pub use constant::{Constant, GridConstant};
pub use core::{assert_eq, assert_ne};
pub use data::{AsPod, DeviceData};
pub use float::GpuFloat;
pub use float_ext::FloatExt;
pub use glam;
pub use half::{self, bf16, f16};
pub use output::{Output, Output2d, OutputChunks};
// The very same macros as in std's prelude, so that a glob import of ours is no rival to them.
#[cfg(not(target_os = "cuda"))]
pub use std::{print, println};
#[cfg(feature = "vek")]
pub use vek;
pub use warpkiln_macros::{
    DeviceData, address_space, constant, device, externally_visible, gpu_only, kernel,
};

#[cfg(target_os = "cuda")]
#[unsafe(export_name = warpkiln_abi::symbol!(LIBRARY_ROOT))]
fn library_root() {}

/// What most kernels need.
pub mod prelude {
    pub use crate::{
        Output, Output2d, OutputChunks, assert_eq, assert_ne, f16, kernel, print, println, thread,
    };
    pub use alloc::{
        borrow::ToOwned,
        boxed::Box,
        format,
        rc::Rc,
        string::{String, ToString},
        vec::Vec,
    };
}
