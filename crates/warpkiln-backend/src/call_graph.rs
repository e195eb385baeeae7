//! Who calls whom, with each call through a pointer taken to reach any function that it could.

use crate::llvm::{Opcode, Type, Value};
use std::collections::HashMap;

pub struct CallGraph {
    /// For each function with a body, its calls of other such functions and through pointers.
    calls: HashMap<Value, Vec<Value>>,
    address_taken: HashMap<Type, Vec<Value>>,
}

impl CallGraph {
    /// `globals` is closed under reference, as [`crate::reach::Reach`] gives it.
    pub fn of(globals: &[Value]) -> Self {
        let mut graph = Self { calls: HashMap::new(), address_taken: HashMap::new() };
        let leads_to_rust = |instruction: &Value| {
            instruction.is(Opcode::Call)
                && instruction.inline_asm().is_none()
                && !(instruction.callee().is_function() && instruction.callee().is_declaration())
        };
        for &function in globals {
            if function.is_function() && !function.is_declaration() {
                let calls = function.instructions().into_iter().filter(leads_to_rust);
                graph.calls.insert(function, calls.collect());
                if function.users().len() > function.calls().len() {
                    graph.address_taken.entry(function.value_type()).or_default().push(function);
                }
            }
        }
        graph
    }

    pub fn calls_in(&self, function: Value) -> &[Value] {
        &self.calls[&function]
    }

    /// The functions that a call may enter.
    pub fn targets(&self, call: Value) -> Vec<Value> {
        if call.callee().is_function() {
            return vec![call.callee()];
        }
        self.address_taken.get(&call.call_type()).cloned().unwrap_or_default()
    }
}
