//! Gives memory to `cuda_std`'s requests for it. A `static` cannot, since Rust has one for all the
//! instances of a generic function, and none without a size.

use super::formatting::markers;
use crate::{
    llvm::{Linkage, Module, Space, Type, Value},
    symbol,
};
use std::collections::HashMap;

/// Takes a size, an alignment, and a constant that is the same only for the same allocation.
const STATIC_REQUEST: &str = "__warpkiln_shared";
/// Takes an alignment.
const DYNAMIC_REQUEST: &str = "__warpkiln_dynamic_shared";
/// Enough for the widest load, which lets libnvvm merge narrow ones.
const LEAST_ALIGNMENT: u32 = 16;

pub fn allocate(module: &Module) {
    let number = |call: Value, index| call.operand(index).as_u64().expect("a constant");
    let mut variables = HashMap::new();
    for call in markers(module, STATIC_REQUEST) {
        let identity = call.operand(2).initializer();
        let variable = variables.entry(identity).or_insert_with(|| {
            let variable = module.add_variable(Type::int(8).array(number(call, 0)), Space::Shared);
            variable.set_name(&format!("shared! in {}", symbol::readable(call.parent_function())));
            variable.set_linkage(Linkage::Internal);
            variable.set_initializer(variable.value_type().undef());
            variable.set_alignment(LEAST_ALIGNMENT.max(number(call, 1) as u32));
            variable
        });
        call.replace_with(variable.to_generic());
    }

    // One variable for all, since LLVM takes two never to overlap.
    let calls = markers(module, DYNAMIC_REQUEST);
    if let Some(align) = calls.iter().map(|&call| number(call, 0) as u32).max() {
        let variable = module.add_variable(Type::int(8).array(0), Space::Shared);
        variable.set_name(symbol::DYNAMIC_SHARED);
        variable.set_alignment(LEAST_ALIGNMENT.max(align));
        calls.into_iter().for_each(|call| call.replace_with(variable.to_generic()));
    }
}
