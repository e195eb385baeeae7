//! Who calls whom, with each call through a pointer taken to reach any function that it could.

use crate::llvm::{Opcode, Type, Value};
use std::collections::{HashMap, HashSet};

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
                if function.is_address_taken() {
                    graph.address_taken.entry(function.value_type()).or_default().push(function);
                }
            }
        }
        graph
    }

    pub fn calls_in(&self, function: Value) -> &[Value] {
        &self.calls[&function]
    }

    /// `function`, and all that it may lead to.
    pub fn reached_from(&self, function: Value) -> Vec<Value> {
        let (mut reached, mut seen, mut next) = (vec![function], HashSet::from([function]), 0);
        while let Some(&caller) = reached.get(next) {
            let targets = self.calls_in(caller).iter().flat_map(|&call| self.targets(call));
            reached.extend(targets.filter(|&target| seen.insert(target)));
            next += 1;
        }
        reached
    }

    /// `functions`, and all that may lead to one of them.
    pub fn leading_to(&self, functions: impl IntoIterator<Item = Value>) -> HashSet<Value> {
        let mut callers = HashMap::<_, Vec<_>>::new();
        for (&caller, calls) in &self.calls {
            for target in calls.iter().flat_map(|&call| self.targets(call)) {
                callers.entry(target).or_default().push(caller);
            }
        }
        let (mut found, mut pending) = (HashSet::new(), Vec::from_iter(functions));
        while let Some(function) = pending.pop() {
            found.insert(function);
            pending.extend(callers.remove(&function).unwrap_or_default());
        }
        found
    }

    /// The functions that a call may enter.
    pub fn targets(&self, call: Value) -> Vec<Value> {
        if call.callee().is_function() {
            return Vec::from_iter(Some(call.callee()).filter(|callee| !callee.is_declaration()));
        } else if call.inline_asm().is_some() {
            return Vec::new();
        }
        self.address_taken.get(&call.call_type()).cloned().unwrap_or_default()
    }
}
