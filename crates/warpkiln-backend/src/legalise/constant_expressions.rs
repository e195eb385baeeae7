//! Arithmetic on a static's address, as instructions. libnvvm refuses some constant expressions, and
//! prints others as PTX operands that ptxas refuses.

use crate::{
    llvm::{Builder, Module, Opcode, Value, ValueKind},
    transform::expansion::Expansion,
};

pub fn expand(module: &Module) {
    for function in module.functions() {
        let instructions = function.instructions();
        if let Some(&start) = instructions.iter().find(|first| !first.is(Opcode::Alloca)) {
            Expansion::new(Builder::before(start), &has_arithmetic).apply_to(&instructions);
        }
    }
}

/// Whether a constant is more than plain data and addresses with offsets.
pub fn has_arithmetic(value: Value) -> bool {
    let is_plain = match value.opcode() {
        _ if !value.is_constant() => return false,
        None | Some(Opcode::Gep | Opcode::AddrSpaceCast) => true,
        Some(Opcode::IntToPtr) => value.operand(0).kind() == ValueKind::Int,
        Some(_) => false,
    };
    !is_plain || value.operands().into_iter().any(has_arithmetic)
}
