//! Panics as bare traps, and the care that speaking ones need.

use super::formatting::{PANIC_STARTS, markers};
use crate::{
    llvm::{Attribute, Builder, Module, Opcode, Place, Type, Value},
    symbol,
};
use std::collections::HashSet;

/// Leaves nothing of a panic but a trap.
pub fn make_silent(module: &Module) {
    for marker in markers(module, PANIC_STARTS) {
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
    let output = |name| module.function(&format!("{}{name}", symbol::OUTPUT));
    let mut starts = panic_functions(module);
    starts.extend(output("claim"));
    starts.sort_by_cached_key(|&function| symbol::readable(function));
    for start in starts {
        let (mut reached, mut pending) = (HashSet::new(), vec![start]);
        if Some(start) == output("claim") {
            // Whoever calls it goes on to call these.
            pending.extend(["append", "finish"].into_iter().filter_map(output));
        }
        while let Some(function) = pending.pop() {
            if function.is_function() && reached.insert(function) {
                let calls =
                    function.instructions().into_iter().filter(|call| call.is(Opcode::Call));
                pending.extend(calls.map(Value::callee));
            }
        }
        let mut calls = start.calls();
        calls.retain(|call| reached.contains(&call.parent_function()));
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
    let mut calls = markers(module, "__assertfail");
    calls.retain(|call| call.parent_function().name().starts_with(symbol::OUTPUT));
    if !calls.is_empty() && module.instructions().into_iter().any(is_wgmma) {
        calls.into_iter().for_each(Value::erase);
    }
}

/// The host looks for this static, so the optimiser keeps it even where nothing can panic.
pub fn drop_unused_record(module: &Module) {
    let is_unused = |variable: &Value| {
        variable.name() == symbol::PANIC_RECORD
            && variable.users().iter().all(|cast| cast.is_constant() && cast.users().is_empty())
    };
    module.variables().into_iter().filter(is_unused).for_each(Value::delete);
}

/// Whether only a panicking thread calls it.
pub fn is_only_for_panics(global: Value) -> bool {
    let modules = ["cuda_std::runtime::", "cuda_std::decimal::", symbol::OUTPUT];
    let path = symbol::readable(global);
    global.is_function()
        && (is_panic(global)
            || modules.iter().any(|module| path.trim_start_matches('<').starts_with(module)))
}

pub fn is_panic(function: Value) -> bool {
    !function.is_declaration()
        && function.has(Place::Function, "noreturn")
        && function.has(Place::Function, "cold")
}

fn panic_functions(module: &Module) -> Vec<Value> {
    module.functions().into_iter().filter(|&function| is_panic(function)).collect()
}

fn trap_instead(module: &Module, call: Value) {
    let trap = module.declare("llvm.trap", Type::function(Type::void(), &[]));
    call.replace_with(Builder::before(call).call(trap, &[]));
}
