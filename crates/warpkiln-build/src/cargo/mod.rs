//! Building with cargo for the GPU, and reading what it reports.

pub mod archive;
pub mod watch;

pub use warpkiln_cargo::{arguments, build_script, device, unit_graph};
