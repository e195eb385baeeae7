//! Runs a launch on the host, and finds its races. `warpkiln::Device::cpu` is the way to it.
//!
//! A *gang* is the blocks that must run together: a cluster, which is usually one block, or all of a cooperative
//! launch. One host thread runs a gang, whose threads are coroutines that each run until they end or have to wait.
//! Gangs run on all cores, but take turns at whatever another gang could see. So a run is the same every time.

// Each group uses only the groups above it.

mod clocks;
mod position;
mod stacks;
mod statics;

mod shadow;
mod wait;

mod memory;
mod requests;
mod turns;

mod watch;

mod hooks;

mod gang;

mod workers;

pub use memory::Constants;
pub use position::Position;
pub use requests::Fault;
pub use statics::ModuleStatics;
pub use workers::{resident_blocks, run};
