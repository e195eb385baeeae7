//! Runs a launch on the host, one thread at a time. `warpkiln::Device::cpu` is the way to it.
//!
//! Each thread is a coroutine on the caller's own thread, and runs until it ends or has to wait. So a run is
//! the same every time, and a debugger follows it like any other code.

mod hooks;
mod memory;
mod position;
mod schedule;
mod stacks;
mod statics;
mod wait;

pub use memory::Constants;
pub use position::Position;
pub use schedule::{Fault, resident_blocks, run};
pub use statics::ModuleStatics;
