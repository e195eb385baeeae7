//! Running cargo for the GPU, and talking to the cargo that runs us.

pub mod archive;
pub mod arguments;
pub mod build_script;
pub mod crate_graph;
pub mod device;
mod rustflags;
pub mod unit_graph;
pub mod watch;
