//! Estimates how much stack each function needs. Only ptxas knows the true sizes, and it takes too long to ask.
//!
//! The driver sizes a kernel's stack by itself, unless the kernel is *unbounded*: it can reach recursion or a call
//! through a pointer. Then each thread gets the context's limit, whatever the kernel's own frame needs.

use super::panic_paths;
use crate::{
    analysis::{call_graph::CallGraph, reachability::Reach},
    llvm::{Module, Opcode, Place, Value},
    nvptx::foreign::Foreign,
};
use std::collections::{HashMap, HashSet};

/// An allowance for the registers that a called function saves.
const SAVED_REGISTER_BYTES: u64 = 256;
/// Likewise for the smallest function, and for those that write a panic's message, which are made to need few.
const LEAST_SAVED_BYTES: u64 = 32;
/// A long function also spills, by about a byte for so many instructions.
const INSTRUCTIONS_FOR_A_SPILLED_BYTE: u64 = 8;

#[derive(Clone, Copy, Default)]
pub struct Need {
    /// Its own frame, with the variables of all that libnvvm may yet inline into it.
    pub frame: u64,
    /// That, and the deepest chain of calls to bounded functions.
    pub bounded: u64,
    /// The frame, and the deepest chain of any calls that goes round no cycle.
    pub chain: u64,
    /// The next call in that chain, and the function that it enters.
    pub deepest: Option<(Value, Value)>,
    pub is_unbounded: bool,
    /// The largest frame that it may take again and again. 0 without recursion.
    pub recursive_frame: u64,
    /// The part of the frame that is variables.
    variables: u64,
}

pub struct Stacks {
    pub graph: CallGraph,
    /// `None` while a function's callees are being visited.
    needs: HashMap<Value, Option<Need>>,
    for_panics: HashSet<Value>,
    /// Those that a call has led back to.
    recursive: HashSet<Value>,
}

impl Stacks {
    pub fn of(module: &Module) -> Self {
        let globals = Reach::of(module).globals;
        let (graph, for_panics) = (CallGraph::of(&globals), panic_paths::functions(module));
        let mut stacks =
            Self { graph, for_panics, needs: HashMap::new(), recursive: HashSet::new() };
        for function in
            globals.into_iter().filter(|global| global.is_function() && !global.is_declaration())
        {
            stacks.visit(module, function);
        }
        stacks
    }

    pub fn need(&self, function: Value) -> Need {
        self.needs[&function].expect("every visit has ended")
    }

    fn visit(&mut self, module: &Module, function: Value) -> Need {
        match self.needs.get(&function) {
            Some(&Some(known)) => return known,
            Some(None) => {
                self.recursive.insert(function);
                return Need {
                    is_unbounded: true,
                    recursive_frame: LEAST_SAVED_BYTES,
                    ..Need::default()
                };
            }
            None => self.needs.insert(function, None),
        };
        let instructions = function.instructions();
        let variables =
            instructions.iter().map(|&variable| size_of_variable(module, variable)).sum();
        let mut need = Need { variables, ..Need::default() };
        let calls = instructions.iter().filter(|instruction| instruction.is(Opcode::Call));
        for foreign in calls.filter_map(|call| Foreign::of(call.callee())) {
            need.variables += foreign.stack + SAVED_REGISTER_BYTES;
            need.is_unbounded |= foreign.may_recurse || foreign.is_indirect;
            if foreign.may_recurse {
                need.recursive_frame =
                    need.recursive_frame.max(foreign.stack + SAVED_REGISTER_BYTES);
            }
        }
        for call in self.graph.calls_in(function).to_vec() {
            let is_direct = call.callee().is_function();
            need.is_unbounded |= !is_direct;
            for target in self.graph.targets(call) {
                let inner = self.visit(module, target);
                let is_bounded = is_direct && !inner.is_unbounded;
                let inlined = if is_bounded && !target.has(Place::Function, "noinline") {
                    inner.variables
                } else {
                    0
                };
                need.variables += inlined;
                need.is_unbounded |= inner.is_unbounded;
                need.recursive_frame = need.recursive_frame.max(inner.recursive_frame);
                if is_bounded {
                    need.bounded = need.bounded.max(inner.bounded - inlined);
                }
                if inner.chain > 0 && inner.chain - inlined >= need.chain {
                    (need.chain, need.deepest) = (inner.chain - inlined, Some((call, target)));
                }
            }
        }
        let length = instructions.len() as u64;
        need.frame = need.variables
            + match function {
                _ if self.for_panics.contains(&function) => LEAST_SAVED_BYTES,
                _ if function.is_kernel() => length / INSTRUCTIONS_FOR_A_SPILLED_BYTE,
                _ => {
                    SAVED_REGISTER_BYTES.min(LEAST_SAVED_BYTES + 4 * length)
                        + length / INSTRUCTIONS_FOR_A_SPILLED_BYTE
                }
            };
        (need.bounded, need.chain) = (need.bounded + need.frame, need.chain + need.frame);
        if self.recursive.contains(&function) {
            need.recursive_frame = need.recursive_frame.max(need.frame);
        }
        self.needs.insert(function, Some(need));
        need
    }
}

/// 0 for any other instruction.
pub fn size_of_variable(module: &Module, instruction: Value) -> u64 {
    if instruction.is(Opcode::Alloca) { module.size_of(instruction.element_type()) } else { 0 }
}
