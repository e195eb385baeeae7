//! Follows pointers through a module.

use crate::llvm::{Opcode, Value, ValueKind};
use std::collections::HashSet;

/// The pointers that can only point into what the roots point into.
pub fn derived_only_from(roots: &[Value]) -> HashSet<Value> {
    let mut derived = HashSet::new();
    let mut pending = roots.to_vec();
    while let Some(pointer) = pending.pop() {
        if derived.insert(pointer) {
            pending.extend(made_from(pointer));
        }
    }
    // Loops make cycles, so start from everything that may be derived and strike out the mixed.
    pending.extend(
        derived
            .iter()
            .filter(|&&pointer| sources(pointer).iter().any(|source| !derived.contains(source))),
    );
    while let Some(mixed) = pending.pop() {
        if derived.remove(&mixed) {
            pending.extend(made_from(mixed));
        }
    }
    derived
}

fn made_from(pointer: Value) -> Vec<Value> {
    let results = |user: Value| match user.is(Opcode::Call) && user.callee().is_function() {
        true => user.callee().params(),
        false => vec![user],
    };
    let candidates = HashSet::<Value>::from_iter(pointer.users().into_iter().flat_map(results));
    candidates.into_iter().filter(|&candidate| sources(candidate).contains(&pointer)).collect()
}

fn sources(pointer: Value) -> Vec<Value> {
    match pointer.opcode() {
        None if pointer.kind() == ValueKind::Argument => {
            let function = pointer.parent_function();
            let (calls, params) = (function.calls(), function.params());
            let index = params.iter().position(|&param| param == pointer).expect("its own");
            match is_private(function, &calls) {
                true => calls.iter().map(|call| call.arguments()[index]).collect(),
                false => Vec::new(),
            }
        }
        Some(Opcode::Gep) => vec![pointer.operand(0)],
        Some(Opcode::Select) => vec![pointer.operand(1), pointer.operand(2)],
        Some(Opcode::Phi) => pointer.operands(),
        _ => Vec::new(),
    }
}

/// Whether it gets its parameters from those calls alone.
fn is_private(function: Value, calls: &[Value]) -> bool {
    function.is_local()
        && !function.is_kernel()
        && !function.is_address_taken()
        && calls.iter().all(|call| call.call_type() == function.value_type())
}
