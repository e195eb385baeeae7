//! Changes to a module that more than one stage makes.

pub mod expansion;

use crate::llvm::{Module, Space, Value};

/// Moves a variable into an address space. Its users keep a generic pointer, through a cast.
pub fn relocate(module: &Module, variable: Value, space: Space) -> Value {
    let moved = module.add_variable(variable.value_type(), space);
    moved.set_linkage(variable.linkage());
    moved.set_alignment(module.alignment_of(variable));
    moved.set_immutable(variable.is_immutable());
    if space == Space::Constant {
        // `validate` reads it.
        moved.set_section(&variable.section());
    }
    if let Some(initializer) = variable.initializer() {
        moved.set_initializer(initializer);
    }
    let name = variable.name();
    variable.replace_uses_with(moved.to_generic());
    variable.delete();
    moved.set_name(&name);
    moved
}
