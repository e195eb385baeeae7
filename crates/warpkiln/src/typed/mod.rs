//! Launches whose arguments the compiler checks, on a GPU or on the CPU.
//!
//! They rest on one rule: everything that touches a buffer goes into the one stream of the [`Device`] that
//! made it. So uploads, launches, downloads and freeing happen in the order of the calls, and a borrow need
//! only last for the call.

mod arguments;
mod buffer;
mod device;
mod error;
mod gpu;
mod graph;
mod image;
mod launcher;
mod memory;
mod module;
mod shape;

pub use arguments::{Argument, Arguments};
pub use buffer::{Buffer, Rows, View, ViewMut};
pub use device::Device;
pub use error::{Error, Result};
pub use graph::Graph;
pub use image::{Image, WithoutImage};
pub use launcher::Launcher;
pub use module::Module;
pub use shape::Launch;
