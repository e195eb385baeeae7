//! LLVM's own optimiser. It understands rustc's attributes and idioms, which libnvvm's predates.

use crate::llvm::Module;
use std::ffi::CStr;

/// Loops of unknown length are left for libnvvm to unroll, as it knows the GPU's registers.
pub const LLVM_OPTIONS: &[&CStr] = &[c"-unroll-runtime=false", c"-unroll-allow-partial=false"];

pub fn run(module: &mut Module) {
    module.run_passes("default<O3>");
}
