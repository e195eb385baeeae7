//! Warpkiln's device library.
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
//! ```
//!
//! | For | See |
//! |---|---|
//! | Results and parameters | [`output`], [`input`], [`Constant`], [`GridConstant`], [`parameter`] |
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
extern crate std;

#[macro_use]
mod ptx;

#[cfg(not(target_os = "cuda"))]
#[doc(hidden)]
pub mod executor;

// The files are in folders by subject, but the paths are flat, as in Rust-CUDA. Re-exports would show the folders in
// type names, and so in messages and in the PTX.

#[path = "threads/block.rs"]
pub mod block;
#[path = "threads/cluster.rs"]
pub mod cluster;
#[cfg(all(target_os = "cuda", target_feature = "compute_90"))]
#[path = "threads/cluster_check.rs"]
mod cluster_check;
#[path = "threads/convergence.rs"]
mod convergence;
#[path = "threads/grid.rs"]
pub mod grid;
#[path = "threads/lanes/mod.rs"]
mod lanes;
#[path = "threads/position/mod.rs"]
mod position;
#[path = "threads/thread.rs"]
pub mod thread;
#[path = "threads/warp.rs"]
pub mod warp;

#[path = "params/constant.rs"]
mod constant;
#[doc(hidden)]
#[path = "params/cpu_settings.rs"]
pub mod cpu_settings;
#[path = "params/data.rs"]
pub mod data;
#[path = "params/input.rs"]
pub mod input;
#[doc(hidden)]
#[path = "params/kernel_abi.rs"]
pub mod kernel_abi;
#[path = "params/launcher.rs"]
pub mod launcher;
#[path = "params/output/mod.rs"]
pub mod output;
#[path = "params/parameter.rs"]
pub mod parameter;

#[path = "memory/atomic/mod.rs"]
pub mod atomic;
#[path = "memory/mem.rs"]
pub mod mem;
#[path = "memory/ptr.rs"]
pub mod ptr;
#[path = "memory/shared.rs"]
pub mod shared;
#[path = "memory/wide.rs"]
pub mod wide;
#[path = "memory/words.rs"]
mod words;

#[path = "num/fast.rs"]
pub mod fast;
#[path = "num/float.rs"]
pub mod float;
#[path = "num/intrinsics.rs"]
pub mod intrinsics;
#[path = "num/packed.rs"]
pub mod packed;
#[path = "num/random.rs"]
pub mod random;

#[path = "tensor/cp_async.rs"]
pub mod cp_async;
#[path = "tensor/mbarrier.rs"]
pub mod mbarrier;
#[path = "tensor/mma.rs"]
pub mod mma;
#[path = "tensor/tma.rs"]
pub mod tma;
#[path = "tensor/wgmma.rs"]
pub mod wgmma;

#[cfg(any(target_os = "cuda", test))]
#[path = "runtime/decimal.rs"]
mod decimal;
#[path = "runtime/io.rs"]
pub mod io;
#[cfg(target_os = "cuda")]
mod runtime;
#[path = "runtime/syscalls.rs"]
mod syscalls;

#[path = "compat/float_ext.rs"]
mod float_ext;
#[path = "compat/misc.rs"]
pub mod misc;
#[path = "compat/vectors.rs"]
mod vectors;

pub use bytemuck;
pub use constant::{Constant, GridConstant};
pub use core::{assert_eq, assert_ne};
pub use data::{AsPod, DeviceData};
pub use float::GpuFloat;
pub use float_ext::FloatExt;
pub use half::{self, bf16, f16};
pub use output::{Output, Output2d, OutputChunks};
pub use vectors::glam;
// The very same macros as in std's prelude, so that a glob import of ours is no rival to them.
pub use std::{print, println};
#[cfg(feature = "vek")]
pub use vek;
pub use warpkiln_macros::{
    DeviceData, address_space, constant, device, externally_visible, gpu_only, kernel,
};

#[cfg(target_os = "cuda")]
#[unsafe(export_name = warpkiln_abi::symbol!(LIBRARY_ROOT))]
fn library_root() {}

/// One import for all that the guide uses: `use cuda_std::all::*;`.
pub mod all {
    pub use crate::{
        AsPod, Constant, DeviceData, GpuFloat, GridConstant,
        atomic::{
            self, AtomicF32, AtomicF64, AtomicI32, AtomicI64, AtomicU32, AtomicU64,
            Ordering::{self, *},
        },
        bf16, block, bytemuck, cluster, constant, device, fast, glam, grid,
        input::{Input2d, Input3d},
        output::{
            BlockRows, BlockValues, Output3d, OutputTiles, OutputTiles3d, Scatter, WarpRows,
            WarpValues,
        },
        packed,
        prelude::*,
        random, shared,
        shared::Shared,
        warp,
        wide::{self, Wide},
    };
}

/// Rust-CUDA's prelude, and the simplest outputs. It gains no names, since they could clash with a project's own.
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
