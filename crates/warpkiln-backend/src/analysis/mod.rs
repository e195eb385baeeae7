//! Facts about a module that more than one pass needs. Nothing here changes it.

pub mod call_graph;
pub mod control_flow;
pub mod panic_paths;
pub mod pointers;
pub mod reachability;
pub mod report;
pub mod stack;
pub mod uniformity;
