//! In Rust a loop may run for ever. libnvvm follows C++, and deletes a call to a function that has
//! no other effect.

use crate::llvm::{Builder, Module, Place, Type};

pub fn keep_calls(module: &Module) {
    for function in module.functions() {
        if !function.is_kernel()
            && !function.has(Place::Function, "willreturn")
            && let Some(entry) = function.blocks().first()
            && let Some(&last) = entry.instructions().last()
        {
            Builder::before(last).asm("", "", Type::void(), &[]);
        }
    }
}
