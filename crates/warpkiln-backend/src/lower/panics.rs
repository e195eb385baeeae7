//! Panics as bare traps, and the care that those with messages need.

use crate::{
    analysis::panic_paths::is_panic,
    llvm::{Attribute, Builder, Module, Opcode, Place, Type, Value},
    nvptx::symbol,
};
use std::collections::HashSet;
use warpkiln_abi::symbols::{self, PANIC_APPEND, PANIC_CLAIM, PANIC_FINISH, PANIC_STARTS};

/// Leaves nothing of a panic but a trap.
pub fn make_silent(module: &Module) {
    for marker in module.calls_of(PANIC_STARTS) {
        let handler = marker.parent_function();
        trap_instead(module, marker);
        module.run_passes_on([handler], "simplifycfg");
    }
    // The one panic function that inlining cannot shrink, since it slices strings itself.
    let is_it = |function: &Value| symbol::readable(*function) == "core::str::slice_error_fail";
    for call in module.functions().into_iter().filter(is_it).flat_map(Value::calls) {
        trap_instead(module, call);
    }
    // Inlined, the others shrink to the trap, and take their messages and stack frames with them.
    for function in panic_functions(module) {
        for site in function.calls().into_iter().chain([function]) {
            site.remove(Place::Function, "noinline");
        }
        function.add(Place::Function, Attribute::flag("alwaysinline"));
    }
}

/// Making a message may itself check an index, and so lead back to the function that is making it.
/// Those checks never fail, but the recursion would keep the driver from sizing the stack.
pub fn break_cycles(module: &Module) {
    let output = |name| module.function(name);
    let mut starts = panic_functions(module);
    starts.sort_by_cached_key(|&function| symbol::readable(function));
    starts.extend(output(PANIC_CLAIM));
    // A cut inside a panic function silences every panic that uses it, so that is the last resort.
    let rounds = [false, true].map(|in_panics| starts.iter().map(move |&start| (start, in_panics)));
    for (start, in_panics) in rounds.into_iter().flatten() {
        let (mut reached, mut pending) = (HashSet::new(), vec![start]);
        if Some(start) == output(PANIC_CLAIM) {
            // Whoever calls it goes on to call these.
            pending.extend([PANIC_APPEND, PANIC_FINISH].into_iter().filter_map(output));
        }
        while let Some(function) = pending.pop() {
            if function.is_function() && reached.insert(function) {
                let calls =
                    function.instructions().into_iter().filter(|call| call.is(Opcode::Call));
                pending.extend(calls.map(Value::callee));
            }
        }
        let mut calls = start.calls();
        calls.retain(|call| {
            reached.contains(&call.parent_function())
                && (in_panics || !is_panic(call.parent_function()))
        });
        let callers: HashSet<_> = calls.iter().map(|call| call.parent_function()).collect();
        calls.into_iter().for_each(|call| trap_instead(module, call));
        module.run_passes_on(callers, "simplifycfg");
    }
}

/// ptxas runs `wgmma`s one at a time in any kernel that can call the driver, even on a path that ends in
/// a trap. So in a module that has one, the message goes only into the host's record.
pub fn keep_wgmma_asynchronous(module: &Module) {
    let is_wgmma =
        |call: Value| call.inline_asm().is_some_and(|asm| asm.text.contains("wgmma.mma_async"));
    let mut calls = module.calls_of("__assertfail");
    let reports =
        |function: Value| function.name().starts_with(symbols::PANIC) || is_panic(function);
    calls.retain(|call| reports(call.parent_function()));
    if !calls.is_empty() && module.instructions().into_iter().any(is_wgmma) {
        calls.into_iter().for_each(Value::erase);
    }
}

fn panic_functions(module: &Module) -> Vec<Value> {
    module.functions().into_iter().filter(|&function| is_panic(function)).collect()
}

fn trap_instead(module: &Module, call: Value) {
    let trap = module.declare("llvm.trap", Type::function(Type::void(), &[]));
    call.replace_with(Builder::before(call).call(trap, &[]));
}
