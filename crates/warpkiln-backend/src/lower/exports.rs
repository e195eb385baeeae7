//! Decides what the host can ask for by name, and drops the code that none of it reaches.

use crate::{
    llvm::{Linkage, Module},
    nvptx::symbol,
};
use warpkiln_abi::symbols::VISIBLE_SECTION;

/// `is_still_needed` names the helpers that a later pass will add calls to.
pub fn keep_only(module: &mut Module, is_still_needed: impl Fn(&str) -> bool) {
    for global in module.definitions() {
        let is_export = match global.is_function() {
            true => global.is_kernel() || global.section() == VISIBLE_SECTION,
            false => symbol::demangled(&global.name()).is_none(),
        };
        if !(global.is_local() || is_export || is_still_needed(&global.name())) {
            global.set_linkage(Linkage::Internal);
        }
    }
    module.run_passes("globaldce");
}
