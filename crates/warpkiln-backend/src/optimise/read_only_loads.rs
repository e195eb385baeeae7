//! Sends loads from a kernel's `noalias readonly` pointers through the read-only cache.
//!
//! rustc gives that pair only to a `&T` with no `UnsafeCell` inside, so atomics never get here.
//!
//! ```text
//! %x = load float, ptr %a                   %x = load float, ptr %a, !invariant.load !{}
//! ```

use crate::llvm::{InlineAsm, Module, Opcode, Value, ValueKind};
use std::collections::HashSet;
use warpkiln_abi::symbols::READ_ONLY;

/// `Wide::load`, which is assembly because libnvvm would take a plain load of bytes apart.
const WIDE_LOAD: &str = "ld.v4.b32 { ${0}, ${1}, ${2}, ${3} }, [${4}];";
const READ_ONLY_WIDE_LOAD: &str = "{ .reg .b64 global; cvta.to.global.u64 global, ${4}; \
    ld.global.nc.v4.b32 { ${0}, ${1}, ${2}, ${3} }, [global]; }";

pub fn mark_loads(module: &Module) {
    let mut roots = module.calls_of(READ_ONLY);
    for kernel in module.functions().into_iter().filter(|function| function.is_kernel()) {
        for (index, param) in kernel.params().into_iter().enumerate() {
            if kernel.is_read_only_param(index) && kernel.by_value_type(index).is_none() {
                roots.push(param);
            }
        }
    }
    let users = Vec::from_iter(derived_only_from(&roots).into_iter().flat_map(Value::users));
    for user in users {
        if user.is(Opcode::Load) && !user.flags().contains(&"volatile") {
            user.set_metadata_flag("invariant.load");
        } else if let Some(asm) = user.inline_asm().filter(|asm| asm.text == WIDE_LOAD) {
            let read_only = InlineAsm { text: READ_ONLY_WIDE_LOAD.into(), ..asm };
            user.set_operand(1, read_only.callee(user.call_type()));
        }
    }
}

/// The pointers that can only point into what the roots point into.
fn derived_only_from(roots: &[Value]) -> HashSet<Value> {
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
