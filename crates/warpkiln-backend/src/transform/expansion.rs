//! Turns constant expressions into instructions.

use crate::llvm::{Builder, Opcode, Value};
use std::collections::HashMap;

pub struct Expansion<'a> {
    builder: Builder,
    is_wanted: &'a dyn Fn(Value) -> bool,
    done: HashMap<Value, Value>,
}

impl<'a> Expansion<'a> {
    /// `builder` is at a function's start, from where the results reach every use, a `phi`'s too.
    pub fn new(builder: Builder, is_wanted: &'a dyn Fn(Value) -> bool) -> Self {
        Self { builder, is_wanted, done: HashMap::new() }
    }

    pub fn with_substitute(mut self, constant: Value, substitute: Value) -> Self {
        self.done.insert(constant, substitute);
        self
    }

    pub fn apply_to(mut self, instructions: &[Value]) {
        for instruction in instructions {
            for (operand, index) in instruction.operands().into_iter().zip(0..) {
                if (self.is_wanted)(operand) {
                    instruction.set_operand(index, self.of(operand));
                }
            }
        }
    }

    fn of(&mut self, constant: Value) -> Value {
        if !(self.is_wanted)(constant) {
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
