//! Warns of kernels that may need more stack than they get.
//!
//! The driver sizes a kernel's stack by itself unless it finds recursion or a call through a pointer.
//! Then each thread gets only the context's limit, and overflowing it corrupts memory or faults.

use crate::{
    call_graph::CallGraph,
    diagnostic::Report,
    llvm::{Module, Opcode, Value},
    lower,
    reach::Reach,
    symbol::readable,
};
use std::collections::HashMap;

const DEFAULT_STACK_BYTES: u64 = 1024;
/// The driver reserves a kernel's stack for every thread that the GPU can hold. At this size that is
/// 4 GiB on an H100.
const LARGE_STACK_BYTES: u64 = 16 << 10;
/// All the local memory that a thread can have.
const LARGEST_STACK_BYTES: u64 = 512 << 10;
/// An allowance for the registers that a called function saves or spills, which only ptxas knows.
const SAVED_REGISTER_BYTES: u64 = 256;

/// Likewise for the functions that write a panic's message, which are made to need few.
const SAVED_IN_PANIC_BYTES: u64 = 32;

const RAISE: &str = "raise it with `CurrentContext::set_resource_limit(ResourceLimit::StackSize, BYTES)`, and \
    give the same number to `CudaBuilder::stack_size` or `--stack-size`";
const SHRINK: &str = "keep large arrays in device memory, and pass the kernel a pointer";

/// The deepest chain of calls from a function, going round no cycle.
#[derive(Clone, Copy, Default)]
struct Need {
    bytes: u64,
    /// The next call in that chain, and the function that it enters.
    deepest: Option<(Value, Value)>,
    /// Whether the driver cannot bound it.
    is_open: bool,
}

struct Stacks<'a> {
    module: &'a Module,
    graph: CallGraph,
    /// `None` while a function's callees are being visited.
    needs: HashMap<Value, Option<Need>>,
    /// The calls on the way to the function being visited.
    chain: Vec<Value>,
    /// For each function that has one, a call that leads straight back to it.
    recursive_calls: HashMap<Value, Value>,
}

/// `stated` is the stack limit that the host program says it sets.
pub fn check(errors: &mut Report, module: &Module, stated: Option<u64>) -> Vec<String> {
    let mut warnings = Report::new(module);
    let globals = warnings.reach.globals.clone();
    let (needs, chain, recursive_calls) = Default::default();
    let mut stacks =
        Stacks { module, graph: CallGraph::of(&globals), needs, chain, recursive_calls };
    let limit = stated.unwrap_or(DEFAULT_STACK_BYTES);
    for kernel in globals.into_iter().filter(|global| global.is_kernel()) {
        let Need { bytes, is_open, .. } = stacks.need(kernel);
        let needs = format!("kernel `{}` needs about {bytes} bytes of stack", readable(kernel));
        let (largest, path) = stacks.largest_variable(kernel);
        if largest > LARGEST_STACK_BYTES {
            errors.error(
                path[0],
                format!("{needs}, and a thread can have {LARGEST_STACK_BYTES}"),
                SHRINK,
            );
        } else if let Some(path) = stacks.path_to_recursion(kernel).filter(|_| stated.is_none()) {
            // Whoever states a limit has thought about how deep the recursion goes.
            let name = readable(path[0].callee());
            let message = format!(
                "`{name}` is recursive, so kernel `{}` may overflow the default stack of {limit} bytes",
                readable(kernel)
            );
            warnings.warn(&path, message, RAISE);
        } else if is_open && bytes > limit {
            let why = "with recursion or calls through pointers, a thread gets only";
            warnings.warn(&path, format!("{needs}; {why} the limit of {limit}"), RAISE);
        } else if bytes > LARGE_STACK_BYTES.max(limit) {
            let cost = "which the driver reserves for every thread that the GPU can hold";
            let help =
                format!("{SHRINK}; or accept it with `CudaBuilder::stack_size` or `--stack-size`");
            warnings.warn(&path, format!("{needs}, {cost}"), &help);
        }
    }
    warnings.finish()
}

impl Stacks<'_> {
    fn need(&mut self, function: Value) -> Need {
        if let Some(&known) = self.needs.get(&function) {
            return known.unwrap_or(Need { is_open: true, ..Need::default() });
        }
        self.needs.insert(function, None);
        let mut need = Need::default();
        for call in self.graph.calls_in(function).to_vec() {
            need.is_open |= !call.callee().is_function();
            self.chain.push(call);
            if self.closes_cycle_of_direct_calls() {
                self.recursive_calls.entry(function).or_insert(call);
            }
            for target in self.graph.targets(call) {
                let inner = self.need(target);
                need.is_open |= inner.is_open;
                if self.needs[&target].is_some() && inner.bytes > need.bytes {
                    (need.bytes, need.deepest) = (inner.bytes, Some((call, target)));
                }
            }
            self.chain.pop();
        }
        let variables = function.instructions().into_iter();
        need.bytes +=
            variables.map(|variable| size_of_variable(self.module, variable)).sum::<u64>();
        need.bytes += match function {
            _ if function.is_kernel() => 0,
            _ if lower::is_only_for_panics(function) => SAVED_IN_PANIC_BYTES,
            _ => SAVED_REGISTER_BYTES,
        };
        self.needs.insert(function, Some(need));
        need
    }

    /// A cycle through a pointer is only a guess from the type, and all formatting would have one.
    fn closes_cycle_of_direct_calls(&self) -> bool {
        let mut direct = self.chain.iter().rev().take_while(|call| call.callee().is_function());
        let entered = self.chain.last().map(|call| call.callee());
        direct.any(|call| Some(call.parent_function()) == entered)
    }

    fn path_to_recursion(&self, kernel: Value) -> Option<Vec<Value>> {
        let reach = Reach::from_roots(vec![kernel]);
        let call = reach.globals.iter().find_map(|global| self.recursive_calls.get(global))?;
        Some(reach.path_from(*call))
    }

    /// The size of the largest variable in the deepest chain, and the path from its first use.
    fn largest_variable(&self, kernel: Value) -> (u64, Vec<Value>) {
        let next = |function: Value| self.needs[&function]?.deepest;
        let chain: Vec<_> =
            std::iter::successors(next(kernel), |&(_, target)| next(target)).collect();
        let functions = [kernel].into_iter().chain(chain.iter().map(|&(_, target)| target));
        let instructions = functions.enumerate().flat_map(|(depth, function)| {
            function.instructions().into_iter().map(move |instruction| (depth, instruction))
        });
        let largest =
            instructions.max_by_key(|&(_, variable)| size_of_variable(self.module, variable));
        let (depth, variable) = largest.expect("a kernel has a body");
        let calls = chain[..depth].iter().rev().map(|&(call, _)| call);
        // An `alloca` has no line of its own.
        let mut body = variable.parent_function().instructions().into_iter();
        let first_use = body.find(|user| user.operands().contains(&variable)).unwrap_or(variable);
        (
            size_of_variable(self.module, variable),
            [first_use].into_iter().chain(calls).chain([kernel]).collect(),
        )
    }
}

/// 0 for any other instruction.
fn size_of_variable(module: &Module, instruction: Value) -> u64 {
    if instruction.is(Opcode::Alloca) { module.size_of(instruction.element_type()) } else { 0 }
}
