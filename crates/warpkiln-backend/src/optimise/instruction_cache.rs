//! Keeps a large kernel within reach of the instruction cache, by calling its middling functions in place of
//! copying them. Where a warp's threads part ways, they then also fetch the same few instructions.

use crate::{
    analysis::{call_graph::CallGraph, panic_paths::is_panic},
    llvm::{Module, Opcode, Place, TypeKind, Value},
};
use std::collections::HashMap;

/// In machine instructions, of which the 128 KiB that a multiprocessor caches hold this many.
const CACHE: usize = 8192;
/// A call passes large values through the stack, which costs a shorter function more than it saves.
const SMALLEST_CALLED: usize = 600;
const LEAST_SAVED: usize = 2000;

pub fn spare(module: &Module) {
    let functions = module.definitions();
    let mut calls = Calls { graph: CallGraph::of(&functions), weights: HashMap::new() };
    for kernel in functions.into_iter().filter(|function| function.is_kernel()) {
        let order = calls.callees_first(kernel);
        let mut copies = HashMap::from([(kernel, 1usize)]);
        for &caller in order.iter().rev() {
            let of_caller =
                if caller.has(Place::Function, "noinline") { 1 } else { copies[&caller] };
            for callee in calls.callees(caller) {
                let count = copies.entry(callee).or_default();
                *count = count.saturating_add(of_caller);
            }
        }
        let whole =
            order.iter().map(|&function| calls.weight(function).saturating_mul(copies[&function]));
        if whole.fold(0, usize::saturating_add) <= CACHE {
            continue;
        }
        let mut sizes = HashMap::new();
        for function in order {
            let inlined = calls
                .callees(function)
                .into_iter()
                .filter_map(|callee| sizes.get(&callee).copied());
            let size = inlined.fold(calls.weight(function), usize::saturating_add);
            let is_free = !function.has(Place::Function, "alwaysinline");
            if is_free
                && size >= SMALLEST_CALLED
                && size.saturating_mul(copies[&function] - 1) > LEAST_SAVED
            {
                function.add_flags(&["noinline"]);
            }
            if !function.has(Place::Function, "noinline") {
                sizes.insert(function, size);
            }
        }
    }
}

struct Calls {
    graph: CallGraph,
    weights: HashMap<Value, usize>,
}

impl Calls {
    /// One for each call, less those that only lead to a panic.
    fn callees(&self, function: Value) -> Vec<Value> {
        let callees = self.graph.calls_in(function).iter().map(|call| call.callee());
        callees
            .filter(|callee| callee.is_function() && !callee.is_declaration() && !is_panic(*callee))
            .collect()
    }

    fn callees_first(&self, kernel: Value) -> Vec<Value> {
        let (mut order, mut seen) = (Vec::new(), std::collections::HashSet::from([kernel]));
        let mut path = vec![(kernel, self.callees(kernel))];
        while let Some((_, unvisited)) = path.last_mut() {
            match unvisited.pop() {
                Some(callee) if seen.insert(callee) => path.push((callee, self.callees(callee))),
                Some(_) => {}
                None => order.extend(path.pop().map(|(function, _)| function)),
            }
        }
        order
    }

    fn weight(&mut self, function: Value) -> usize {
        *self
            .weights
            .entry(function)
            .or_insert_with(|| function.instructions().into_iter().map(weight).sum())
    }
}

/// Roughly the machine instructions that it becomes.
fn weight(instruction: Value) -> usize {
    use Opcode::*;
    let words = match instruction.ty().kind() {
        TypeKind::Int(bits) => bits.div_ceil(32) as usize,
        _ => 1,
    };
    match instruction.opcode() {
        Some(Phi | Gep | Alloca | Trunc | ZExt | BitCast | ExtractValue | InsertValue | Freeze) => {
            0
        }
        Some(Call)
            if instruction.intrinsic().is_some() && instruction.ty().kind() == TypeKind::Void =>
        {
            0
        }
        Some(Mul) => 2 * words - 1,
        Some(Load | Call) => 1,
        _ => words,
    }
}
