//! Safe kernels that must give the host's answer, or an error at a source line, with no setting.

#![no_std]
#![deny(unsafe_code)]

extern crate alloc;

pub mod collectives;
pub mod indices;
pub mod limits;
pub mod numbers;
pub mod owners;
pub mod races;
pub mod state;

pub use device_helper as helper;
