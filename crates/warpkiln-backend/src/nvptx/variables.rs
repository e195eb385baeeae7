//! What a debugger is told of the user's variables.
//!
//! Each gets a call of a marker, which keeps it in memory and survives every pass that rebuilds a function. The printer
//! makes `llvm.dbg.declare` of that.

use crate::llvm::DebugNode;
use std::collections::HashMap;

/// Takes an `alloca`, and an index into [`Variables::all`].
pub const MARKER: &str = "__warpkiln_variable";

#[derive(Default)]
pub struct Variables {
    pub all: Vec<Variable>,
    /// By each entry's name, the subprogram of the kernel's body.
    pub kernels: HashMap<String, DebugNode>,
}

pub struct Variable {
    pub node: DebugNode,
    /// Whether the `alloca` holds only its address.
    pub is_reference: bool,
}
