//! Arithmetic on a static's address, as instructions. libnvvm refuses some constant expressions, and
//! prints others as PTX operands that ptxas refuses.

use crate::llvm::{Builder, Module, Opcode, Value, ValueKind};
use std::collections::HashMap;

pub fn expand(module: &Module) {
    for function in module.functions() {
        let instructions = function.instructions();
        // At the function's start, from where they reach every use, a `phi`'s too.
        let Some(&start) = instructions.iter().find(|first| !first.is(Opcode::Alloca)) else {
            continue;
        };
        let mut expansion = Expansion { builder: Builder::before(start), done: HashMap::new() };
        for instruction in instructions {
            for (operand, index) in instruction.operands().into_iter().zip(0..) {
                if has_arithmetic(operand) {
                    instruction.set_operand(index, expansion.of(operand));
                }
            }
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

struct Expansion {
    builder: Builder,
    done: HashMap<Value, Value>,
}

impl Expansion {
    fn of(&mut self, constant: Value) -> Value {
        if !has_arithmetic(constant) {
            return constant;
        }
        if let Some(&done) = self.done.get(&constant) {
            return done;
        }
        let mut parts: Vec<_> = constant.operands().into_iter().map(|part| self.of(part)).collect();
        let builder = &self.builder;
        // The builder would fold constants straight back. The `freeze` is removed with the others.
        parts[0] = builder.freeze(parts[0]);
        let value = match (constant.opcode(), &parts[..]) {
            (None, _) => builder.pack(constant.ty(), &parts),
            (Some(Opcode::Gep), _) => {
                builder.element_address(constant.element_type(), parts[0], &parts[1..])
            }
            (Some(opcode), &[a, b]) => builder.binary(opcode, a, b),
            (Some(opcode), _) => builder.cast(opcode, parts[0], constant.ty()),
        };
        self.done.insert(constant, value);
        value
    }
}
