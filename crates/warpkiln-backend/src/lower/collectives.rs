//! Decides how each barrier and collective call makes sure that all threads are at the same one.
//!
//! ```llvm
//! %plan = call i64 @__warpkiln_collective(i1 true, ptr @location, ptr @type_id)
//! ```
//!
//! becomes 0 where uniformity analysis proves that, and otherwise a [`Plan`] with the call's number. A call that
//! is proved may still be where some threads wait while others are at one that is not. So one such call makes
//! all the calls of its kernel compare numbers.

use super::formatting::Region;
use crate::{
    analysis::{call_graph::CallGraph, reachability::Reach, report::Report, uniformity},
    job::Diagnostic,
    llvm::{Module, Type, Value, ValueKind},
};
use std::collections::{HashMap, HashSet};
use warpkiln_abi::{
    convergence::Plan,
    symbols::{COLLECTIVE, OPERATOR_ENDS, OPERATOR_STARTS},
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

/// It needs values in registers, and iterators inlined.
pub fn plan(module: &Module) {
    let markers = module.calls_of(COLLECTIVE);
    if markers.is_empty() {
        return;
    }
    let globals = Reach::of(module).globals;
    let (graph, reached) =
        (CallGraph::of(&globals), HashSet::<_>::from_iter(globals.iter().copied()));
    let in_use: Vec<_> =
        markers.iter().copied().filter(|call| reached.contains(&call.parent_function())).collect();
    let divergent = HashSet::from_iter(uniformity::divergent_among(&in_use, &graph));
    let mut plans = HashMap::new();
    if !divergent.is_empty() {
        for group in groups(&globals, &graph, &in_use) {
            plans.extend(number(group, &divergent));
        }
    }
    for marker in markers {
        marker.replace_with(
            Type::int(64).constant(plans.remove(&marker).unwrap_or_default().to_bits()),
        );
    }
}

/// Each kernel's calls, in an order that depends only on the code. Kernels that share a call share a group.
fn groups(globals: &[Value], graph: &CallGraph, markers: &[Value]) -> Vec<Vec<Value>> {
    let markers: HashSet<_> = markers.iter().collect();
    let mut groups = Vec::<Vec<Value>>::new();
    for &root in globals
        .iter()
        .filter(|global| global.is_function() && !global.is_declaration() && !global.is_local())
    {
        let instructions = graph.reached_from(root).into_iter().flat_map(Value::instructions);
        let own: Vec<_> =
            instructions.filter(|instruction| markers.contains(instruction)).collect();
        let mut group = groups
            .extract_if(.., |other| other.iter().any(|call| own.contains(call)))
            .collect::<Vec<_>>()
            .concat();
        let further: Vec<_> = own.into_iter().filter(|call| !group.contains(call)).collect();
        group.extend(further);
        groups.push(group);
    }
    groups
}

fn number(mut calls: Vec<Value>, divergent: &HashSet<Value>) -> Vec<(Value, Plan)> {
    if !calls.iter().any(|call| divergent.contains(call)) {
        return Vec::new();
    }
    let is_for_block = |call: &Value| !call.operand(0).is_zero();
    let may_diverge = calls.iter().any(|call| is_for_block(call) && divergent.contains(call));
    // The block's calls get the low numbers, since each bit of theirs costs a barrier.
    calls.sort_by_key(|call| !is_for_block(call));
    let (mut numbers, mut for_block) = (HashMap::new(), 0);
    let mut number_of = |call: &Value| {
        // A copy that inlining made is the same call. So is one whose place only its caller knows.
        let contents = |operand: Value| {
            (operand.kind() == ValueKind::Variable).then(|| operand.initializer()).flatten()
        };
        let next = numbers.len();
        let number = *numbers
            .entry([1, 2].map(|index| contents(call.operand(index)).unwrap_or(call.operand(index))))
            .or_insert(next);
        for_block = if is_for_block(call) { numbers.len() } else { for_block };
        number as u32
    };
    let own_numbers: Vec<_> = calls.iter().map(&mut number_of).collect();
    let bits = |count: usize| count.next_power_of_two().ilog2() as u8;
    let (warp_bits, block_bits) =
        (bits(numbers.len()), if may_diverge { bits(for_block) } else { 0 });
    let plan = |number| Plan { number, warp_bits, block_bits, may_diverge };
    calls.into_iter().zip(own_numbers.into_iter().map(plan)).collect()
}
