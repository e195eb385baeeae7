//! A rule that needs branches or loops writes them in a function of their own, which is then inlined.

use super::signature;
use crate::llvm::{Linkage, Module, Type, Value};

const NAME: &str = "__warpkiln_helper";

/// An empty function that can be called with `arguments`.
pub fn add(module: &Module, result: Type, arguments: &[Value]) -> Value {
    let helper = module.add_function(NAME, signature(result, arguments));
    helper.set_linkage(Linkage::Internal);
    helper.add_flags(&["alwaysinline"]);
    helper
}

pub fn inline(module: &mut Module) {
    if module.functions().iter().any(|function| function.name().starts_with(NAME)) {
        module.run_passes("always-inline");
    }
}
