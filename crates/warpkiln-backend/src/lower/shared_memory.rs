//! Gives memory to `cuda_std`'s requests for it. A `static` cannot, since Rust has one for all the
//! instances of a generic function, and none without a size.

use crate::{
    llvm::{Linkage, Module, Space, Type, Value},
    nvptx::symbol,
};
use std::collections::HashMap;
use warpkiln_abi::symbols::{DYNAMIC_SHARED, SHARED};

/// Enough for the widest load, which lets libnvvm merge narrow ones.
const LEAST_ALIGNMENT: u32 = 16;

pub fn allocate(module: &Module) {
    let number = |call: Value, index| call.operand(index).as_u64().expect("a constant");
    let mut variables = HashMap::new();
    for call in module.calls_of(SHARED) {
        let identity = call.operand(2).initializer();
        let variable = variables.entry(identity).or_insert_with(|| {
            let variable = module.add_variable(Type::int(8).array(number(call, 0)), Space::Shared);
            variable.set_name(&format!("shared! in {}", symbol::readable(call.parent_function())));
            start_unset(variable);
            variable.set_alignment(LEAST_ALIGNMENT.max(number(call, 1) as u32));
            variable
        });
        call.replace_with(variable.to_generic());
    }

    // One variable for all, since LLVM takes two never to overlap.
    let calls = module.calls_of(DYNAMIC_SHARED);
    if let Some(align) = calls.iter().map(|&call| number(call, 0) as u32).max() {
        let variable = module.add_variable(Type::int(8).array(0), Space::Shared);
        variable.set_name(symbol::DYNAMIC_SHARED);
        variable.set_alignment(LEAST_ALIGNMENT.max(align));
        calls.into_iter().for_each(|call| call.replace_with(variable.to_generic()));
    }
}

/// Shared memory starts with whatever bits were there. The optimiser would fold a load of one that nothing has
/// stored to `undef`, which can pass a bounds check as one value and then index as another.
pub fn start_unset(variable: Value) {
    variable.set_linkage(Linkage::Internal);
    variable.set_initializer(variable.value_type().undef());
    variable.set_externally_initialized(true);
}
