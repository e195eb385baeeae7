//! Gives an address space to the read-only data that is left after optimisation. libnvvm takes no generic variable.

use crate::{
    analysis::reachability::{Reach, globals_named_by},
    llvm::{Module, Space, Value},
    nvptx::CONSTANT_BYTES,
    transform::relocate,
};

/// Puts read-only data in constant memory, nearest to the kernels first, for as long as it fits.
pub fn move_to_constant_memory(module: &Module) {
    let mut variables = Reach::of(module).globals;
    variables.retain(|global| !global.is_function() && !global.is_declaration());
    // Whatever the order, no more padding than this comes before it.
    let room_for = |variable: Value| {
        module.size_of(variable.value_type()) + u64::from(module.alignment_of(variable))
    };
    let is_in = |space| move |variable: &&Value| variable.ty().space() == Some(space);
    let taken = variables.iter().filter(is_in(Space::Constant)).copied().map(room_for).sum();
    let mut free = CONSTANT_BYTES.saturating_sub(taken);
    for &variable in variables.iter().filter(is_in(Space::Generic)).collect::<Vec<_>>() {
        if variable.is_immutable()
            && globals_named_by(variable).is_empty()
            && room_for(variable) <= free
        {
            free -= room_for(variable);
            relocate(module, variable, Space::Constant);
        }
    }
}

pub fn move_to_global_memory(module: &Module) {
    for variable in module.variables() {
        if variable.ty().space() == Some(Space::Generic) {
            relocate(module, variable, Space::Global);
        }
    }
}
