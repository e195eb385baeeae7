//! Warpkiln's device library.
//!
//! ```
//! use cuda_std::prelude::*;
//!
//! /// # Safety
//! /// `out` has room for `x.len()` values.
//! #[kernel]
//! pub unsafe fn double(x: &[f32], out: *mut f32) {
//!     let i = thread::index_1d() as usize;
//!     if i < x.len() {
//!         // SAFETY: `i` is in bounds, and no other thread has it.
//!         unsafe { out.add(i).write(2.0 * x[i]) };
//!     }
//! }
//! ```
//!
//! A kernel crate also compiles for the host, so that the host can share its types and functions.
//! There, whatever needs a GPU panics.

#![no_std]
#![cfg_attr(
    target_os = "cuda",
    feature(asm_experimental_arch, link_llvm_intrinsics),
    allow(internal_features)
)]
#![warn(missing_docs)]

extern crate alloc;
#[cfg(not(target_os = "cuda"))]
extern crate std;

/// The body of a function that has no meaning on the host.
macro_rules! on_gpu {
    ($($used:ident),* => $body:expr) => {{
        #[cfg(target_os = "cuda")]
        { $body }
        #[cfg(not(target_os = "cuda"))]
        {
            $(let _ = $used;)*
            panic!("this function only runs inside a kernel, on a GPU")
        }
    }};
}

mod float;
#[doc(hidden)]
pub mod kernel_abi;
#[cfg(target_os = "cuda")]
mod runtime;
pub mod thread;

pub use float::GpuFloat;
pub use glam;
pub use warpkiln_macros::{address_space, kernel};

/// What most kernels need.
pub mod prelude {
    pub use crate::{kernel, thread};
    pub use alloc::{
        borrow::ToOwned,
        boxed::Box,
        format,
        rc::Rc,
        string::{String, ToString},
        vec::Vec,
    };
}
