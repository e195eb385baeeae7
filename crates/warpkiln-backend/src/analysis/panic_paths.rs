//! Which functions only a panicking thread runs.

use crate::{
    analysis::reachability::globals_named_by,
    llvm::{Module, Opcode, Place, Value},
};
use std::collections::HashSet;
use warpkiln_abi::symbols;

/// Such as `panic_bounds_check`.
pub fn is_panic(function: Value) -> bool {
    !function.is_declaration()
        && function.has(Place::Function, "noreturn")
        && function.has(Place::Function, "cold")
}

/// The functions that nothing refers to before a panic has started.
pub fn functions(module: &Module) -> HashSet<Value> {
    let mut pending = module.definitions();
    let mut unreached: HashSet<_> = pending.iter().copied().collect();
    pending.retain(|global| !global.is_local());
    while let Some(global) = pending.pop() {
        let reports =
            global.is_function() && (is_panic(global) || global.name().starts_with(symbols::PANIC));
        if !reports && unreached.remove(&global) {
            let sites = if global.is_function() { before_any_panic(global) } else { vec![global] };
            pending.extend(sites.into_iter().flat_map(globals_named_by));
        }
    }
    unreached.retain(|global| global.is_function());
    unreached
}

/// A panic that has been inlined starts where it claims the message.
fn before_any_panic(function: Value) -> Vec<Value> {
    let claim =
        |call: &Value| call.is(Opcode::Call) && call.callee().name() == symbols::PANIC_CLAIM;
    let (mut found, mut seen, mut pending) =
        (Vec::new(), HashSet::new(), vec![function.blocks()[0]]);
    while let Some(block) = pending.pop() {
        found
            .extend(block.instructions().into_iter().take_while(|instruction| !claim(instruction)));
        if found.last() == Some(&block.terminator()) {
            pending.extend(
                block.terminator().successors().into_iter().filter(|&next| seen.insert(next)),
            );
        }
    }
    found
}
