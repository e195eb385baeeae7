//! `extern "C"` functions take large structs as `byval` pointers, which PTX passes in a form that
//! depends on the struct's type. Here the pointer is passed as it is, and the callee makes the copy.

use crate::llvm::{Builder, Module, Opcode, Place, Value};

pub fn copy_in_callee(module: &Module, function: Value) {
    let instructions = function.instructions();
    for &call in instructions.iter().filter(|instruction| instruction.is(Opcode::Call)) {
        (0..call.arguments().len()).for_each(|index| call.remove(Place::Param(index), "byval"));
    }
    for (index, param) in function.params().into_iter().enumerate() {
        let Some(held) = function.by_value_type(index).filter(|_| !function.is_kernel()) else {
            continue;
        };
        function.remove(Place::Param(index), "byval");
        if let Some(&first) = instructions.first() {
            let align = function.param_alignment(index);
            let builder = Builder::before(first);
            let copy = builder.alloca(held);
            copy.set_alignment(align);
            param.replace_uses_with(copy);
            builder.copy(copy, param, module.size_of(held), align);
        }
    }
}
