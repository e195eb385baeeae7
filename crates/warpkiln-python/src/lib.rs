//! Makes kernels, and host functions that launch them, Python functions of PyTorch, JAX, CuPy and NumPy arrays.
//!
//! `warpkiln new --python NAME` writes a package that uses it. [`macro@module`] describes the attributes.

// Each uses only those above it.

mod array;

mod call;

// A package's crate is compiled for the GPU too, where there is no Python.
#[cfg(not(target_os = "cuda"))]
mod devices;
#[cfg(not(target_os = "cuda"))]
mod dlpack;

#[cfg(not(target_os = "cuda"))]
mod native;

pub use array::{DType, Element};
pub use warpkiln_python_macros::module;

/// What the attribute expands to.
#[doc(hidden)]
pub mod internal {
    pub use crate::{
        array::Array,
        call::{Call, Fault, Function, Kind, Parameter},
    };
    #[cfg(not(target_os = "cuda"))]
    pub use {crate::native::add_to, pyo3};
}
