//! Bounds what libnvvm inlines. Left alone it inlines nearly everything, and turns a parser or a
//! signature check into megabytes that ptxas takes minutes over and the instruction cache cannot hold.

use crate::{
    analysis::{call_graph::CallGraph, reachability::Reach},
    llvm::{Module, Place, Value},
};
use std::collections::HashMap;

/// The instructions that the further copies of one function may add up to.
const GROWTH_ALLOWED: usize = 1000;

pub fn limit(module: &Module) {
    let globals = Reach::of(module).globals;
    let (graph, mut sizes) = (CallGraph::of(&globals), HashMap::new());
    for function in globals {
        if function.is_function() && !function.is_declaration() {
            size_in_caller(function, &graph, &mut sizes);
        }
    }
}

/// Decides on a function after its callees, and returns what a call of it will grow into.
fn size_in_caller(function: Value, graph: &CallGraph, sizes: &mut HashMap<Value, usize>) -> usize {
    if let Some(&size) = sizes.get(&function) {
        return size;
    }
    // A recursive call finds this.
    sizes.insert(function, 0);
    let callees = graph.calls_in(function).iter().map(|call| call.callee());
    let inlined = callees.filter(|callee| callee.is_function());
    let inlined: usize = inlined.map(|callee| size_in_caller(callee, graph, sizes)).sum();
    let size = function.instructions().len() + inlined;
    let further_copies = function.users().len().saturating_sub(1);
    if size * further_copies > GROWTH_ALLOWED && !function.has(Place::Function, "alwaysinline") {
        function.add_flags(&["noinline"]);
    }
    let size = if function.has(Place::Function, "noinline") { 0 } else { size };
    sizes.insert(function, size);
    size
}
