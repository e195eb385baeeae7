//! Decides how each barrier and collective call makes sure that all threads are at the same one.
//!
//! ```llvm
//! %plan = call i64 @__warpkiln_collective(i32 1, ptr @location, ptr @type_id)
//! ```
//!
//! becomes a [`Plan`]. Where uniformity analysis proves that, the plan compares nothing. A call that is proved may
//! still be where some threads wait while others are at one that is not. So one such call makes all the calls of its
//! kernel compare numbers, at that level.

use super::formatting::Region;
use crate::{
    analysis::{
        call_graph::CallGraph,
        control_flow::Flow,
        reachability::Reach,
        report::Report,
        uniformity::{self, Returns},
    },
    job::Diagnostic,
    llvm::{Builder, Linkage, Module, Opcode, Type, Value, ValueKind},
};
use std::collections::{HashMap, HashSet};
use warpkiln_abi::{
    convergence::{Level, Plan},
    symbols::{
        CLUSTER, CLUSTER_ENTER, CLUSTER_LEAVE, COLLECTIVE, GRID_LEAVE, OPERATOR_ENDS,
        OPERATOR_STARTS, WARP_UNIFORM,
    },
};

/// Only some threads apply an operator, while the others wait in the middle of the call, where nothing is checked.
pub fn check_operators(module: &Module) -> Vec<Diagnostic> {
    let starts = module.calls_of(OPERATOR_STARTS);
    if starts.is_empty() {
        return Vec::new();
    }
    let mut report = Report::new(module);
    let graph = CallGraph::of(&report.reach.globals);
    let waiting =
        graph.leading_to(module.calls_of(COLLECTIVE).into_iter().map(Value::parent_function));
    for call in starts.iter().flat_map(|&start| Region::between(start, OPERATOR_ENDS).calls) {
        if call.callee().name() == COLLECTIVE
            || graph.targets(call).iter().any(|target| waiting.contains(target))
        {
            report.error(
                call,
                "the operator of a reduction or a scan waits for other threads, which do not all apply it".into(),
                "take the barrier or the collective call out of the operator",
            );
        }
    }
    [starts, module.calls_of(OPERATOR_ENDS)].concat().into_iter().for_each(Value::erase);
    report.finish()
}

/// Whether [`plan`] may add calls of this helper to a kernel's start or end.
pub fn is_hook(name: &str) -> bool {
    name == GRID_LEAVE || name.starts_with(CLUSTER)
}

/// It needs values in registers, and iterators inlined.
pub fn plan(module: &Module) {
    let markers = module.calls_of(COLLECTIVE);
    let hooks = [GRID_LEAVE, CLUSTER_ENTER, CLUSTER_LEAVE].map(|name| module.function(name));
    hooks.iter().flatten().for_each(|hook| hook.set_linkage(Linkage::Internal));
    let [leave_grid, enter_cluster, leave_cluster] = hooks;
    let mut plans = HashMap::new();
    if !markers.is_empty() {
        let globals = Reach::of(module).globals;
        let graph = CallGraph::of(&globals);
        let groups = groups(&globals, &graph, &markers);
        let in_use = Vec::from_iter(groups.iter().flat_map(|group| group.calls.iter().copied()));
        let proofs = Proofs::of(&in_use, &graph);
        for Group { kernels, calls } in groups {
            let own = proofs.plans(calls);
            if own.iter().any(|(_, plan)| plan.grid_bits != 0) {
                let leave = leave_grid.expect("the device library has it");
                kernels.iter().for_each(|&kernel| call_before_returns(kernel, leave));
            }
            // Without the hooks the GPU has no clusters, which validation reports.
            if let Some((enter, leave)) = enter_cluster.zip(leave_cluster)
                && own.iter().any(|(_, plan)| plan.compares_in_cluster)
            {
                for kernel in kernels {
                    call_at_start(kernel, enter);
                    call_before_returns(kernel, leave);
                }
            }
            plans.extend(own);
        }
    }
    for marker in markers {
        marker.replace_with(
            Type::int(64).constant(plans.remove(&marker).unwrap_or_default().to_bits()),
        );
    }
    for marker in module.calls_of(WARP_UNIFORM) {
        marker.replace_with(marker.operand(0));
    }
}

fn call_at_start(kernel: Value, helper: Value) {
    let first = kernel.instructions().into_iter().find(|each| !each.is(Opcode::Alloca));
    Builder::before(first.expect("a terminator")).call(helper, &[]);
}

fn call_before_returns(kernel: Value, helper: Value) {
    for end in kernel.instructions().into_iter().filter(|end| end.is(Opcode::Ret)) {
        Builder::before(end).call(helper, &[]);
    }
}

fn level(call: Value) -> Level {
    Level::ALL[call.operand(0).as_u64().expect("the device library passes a constant") as usize]
}

/// A copy that inlining made has the same. So has one that only the caller knows.
fn identity(operand: Value) -> Value {
    (operand.kind() == ValueKind::Variable)
        .then(|| operand.initializer())
        .flatten()
        .unwrap_or(operand)
}

/// The calls of which something cannot be proved.
struct Proofs {
    /// By [`Level`]: those at which its threads may be apart.
    apart: [HashSet<Value>; 4],
    /// Those that a thread of the warp or the block may return before.
    after_returns: HashSet<Value>,
    /// The functions that make a collective call, directly or not.
    waiting: HashSet<Value>,
}

impl Proofs {
    fn of(calls: &[Value], graph: &CallGraph) -> Self {
        let divergent = |at: Level, returns, is_wanted: fn(Level, Level) -> bool| {
            let wanted =
                Vec::from_iter(calls.iter().copied().filter(|&call| is_wanted(level(call), at)));
            HashSet::from_iter(uniformity::divergent_among(&wanted, graph, at, returns))
        };
        let apart = Level::ALL.map(|at| {
            // Nothing stops waiting for a block of the grid that has ended. One of a cluster takes its memory away.
            let returns = if at >= Level::Cluster { Returns::Divergent } else { Returns::Excused };
            divergent(at, returns, |own, at| own >= at)
        });
        let mut after_returns = divergent(Level::Block, Returns::Divergent, |own, at| own >= at);
        after_returns.extend(divergent(Level::Warp, Returns::Divergent, |own, at| own == at));
        let waiting = graph.leading_to(calls.iter().map(|call| call.parent_function()));
        Self { apart, after_returns, waiting }
    }

    fn plans(&self, mut calls: Vec<Value>) -> Vec<(Value, Plan)> {
        let [in_warp, in_block, in_cluster, in_grid] =
            self.apart.each_ref().map(|apart| calls.iter().any(|call| apart.contains(call)));
        // A `grid::sync` takes part only so that it cannot wait for a block that is at a `cluster::sync`.
        let in_cluster = in_cluster && calls.iter().any(|&call| level(call) == Level::Cluster);
        // The wider calls get the low numbers, since each bit of theirs costs a barrier.
        calls.sort_by_key(|&call| std::cmp::Reverse(level(call)));
        let (mut numbers, mut counts) = (HashMap::new(), [0; 4]);
        let own_numbers = Vec::from_iter(calls.iter().map(|&call| {
            let (key, next) = ([1, 2].map(|index| identity(call.operand(index))), numbers.len());
            let number = *numbers.entry(key).or_insert(next);
            counts[..=level(call) as usize].fill(numbers.len());
            number as u32
        }));
        let [warp_bits, block_bits, _, grid_bits] =
            counts.map(|count| count.next_power_of_two().ilog2() as u8);
        let mut flows = HashMap::new();
        let plan = |(call, number): (Value, u32)| {
            let has_all_threads = !(in_warp || in_block || self.after_returns.contains(&call));
            let function = call.parent_function();
            let is_memory_free = has_all_threads
                && level(call) == Level::Block
                && self.is_memory_free(
                    call,
                    flows.entry(function).or_insert_with(|| Flow::of(function)),
                );
            let plan = Plan {
                number,
                warp_bits: if in_warp { warp_bits } else { 0 },
                block_bits: if in_block { block_bits } else { 0 },
                compares_in_cluster: in_cluster,
                grid_bits: if in_grid { grid_bits.max(1) } else { 0 },
                may_diverge: in_block,
                has_all_threads,
                is_memory_free,
            };
            (call, plan)
        };
        calls.into_iter().zip(own_numbers).map(plan).collect()
    }

    /// Whether each path back from the call meets a barrier of another type, or else the kernel's start.
    fn is_memory_free(&self, call: Value, flow: &Flow) -> bool {
        let type_of = |call: Value| {
            (call.operand(2).kind() == ValueKind::Variable).then(|| identity(call.operand(2)))
        };
        let settles = |earlier: Value| {
            let callee = (earlier.is(Opcode::Call) && earlier.inline_asm().is_none())
                .then(|| earlier.callee())?;
            if callee.name() == COLLECTIVE {
                let differ = type_of(earlier).zip(type_of(call)).is_some_and(|(a, b)| a != b);
                return (level(earlier) >= Level::Block).then_some(differ);
            }
            (!callee.is_function() || self.waiting.contains(&callee)).then_some(false)
        };
        let before = call.block().instructions().into_iter().take_while(|&other| other != call);
        let (mut pending, mut seen) =
            (vec![(call.block(), Vec::from_iter(before))], HashSet::new());
        while let Some((block, instructions)) = pending.pop() {
            let earlier = flow.predecessors(block);
            match instructions.into_iter().rev().find_map(settles) {
                Some(true) => {}
                Some(false) => return false,
                None if earlier.is_empty() && !call.parent_function().is_kernel() => return false,
                None => {
                    let new = earlier.iter().filter(|&&block| seen.insert(block));
                    pending.extend(new.map(|&block| (block, block.instructions())));
                }
            }
        }
        true
    }
}

/// Kernels that share a call, with all their calls.
#[derive(Default)]
struct Group {
    kernels: Vec<Value>,
    calls: Vec<Value>,
}

/// The order depends only on the code.
fn groups(globals: &[Value], graph: &CallGraph, markers: &[Value]) -> Vec<Group> {
    let markers: HashSet<_> = markers.iter().collect();
    let mut groups = Vec::<Group>::new();
    for &root in globals
        .iter()
        .filter(|global| global.is_function() && !global.is_declaration() && !global.is_local())
    {
        let instructions = graph.reached_from(root).into_iter().flat_map(Value::instructions);
        let own: Vec<_> =
            instructions.filter(|instruction| markers.contains(instruction)).collect();
        let mut group = Group::default();
        for other in
            groups.extract_if(.., |other| other.calls.iter().any(|call| own.contains(call)))
        {
            group.kernels.extend(other.kernels);
            group.calls.extend(other.calls);
        }
        let further: Vec<_> = own.into_iter().filter(|call| !group.calls.contains(call)).collect();
        group.calls.extend(further);
        group.kernels.extend(root.is_kernel().then_some(root));
        groups.push(group);
    }
    groups
}
