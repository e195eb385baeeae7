//! Lets variables that are never alive together share their place on the stack, and drops the markers that
//! say when they are.
//!
//! libnvvm also merges variables, but keeps the markers of both. Where the life of one starts, it then takes
//! the value of the other to be undefined.

use crate::{
    analysis::control_flow::Flow,
    llvm::{Block, Builder, Module, Opcode, Place, Type, Value},
};
use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

/// For each variable, those that may be alive where its life starts.
type Overlaps = HashMap<Value, HashSet<Value>>;

/// libnvvm's inliner gives a callee's variables markers of its own. From compute_100, a variable of the caller
/// that is merged with one takes on its short life, and then loses its place to another that is still alive.
pub fn keep_frames_apart(module: &Module) {
    for function in module.definitions().into_iter().filter(|global| global.is_function()) {
        let has_variables =
            function.blocks()[0].instructions().iter().any(|each| each.is(Opcode::Alloca));
        if has_variables && !function.is_kernel() && !function.has(Place::Function, "alwaysinline")
        {
            function.add_flags(&["noinline"]);
        }
    }
}

pub fn share(module: &Module) {
    for function in module.definitions().into_iter().filter(|global| global.is_function()) {
        let mut variables = function.blocks()[0].instructions();
        variables.retain(|&each| {
            each.is(Opcode::Alloca) && each.operand(0).as_u64() == Some(1) && stays_in_memory(each)
        });
        let overlaps = overlaps(function, &variables.iter().copied().collect());
        // One with no marker is alive throughout.
        variables.retain(|variable| overlaps.contains_key(variable));
        function
            .instructions()
            .into_iter()
            .filter(|&each| marker(each).is_some())
            .for_each(Value::erase);
        merge(module, variables, &overlaps);
    }
}

/// Its variable, and whether that starts to live.
fn marker(instruction: Value) -> Option<(Value, bool)> {
    let name = instruction.intrinsic()?;
    Some((instruction.operand(0), name.strip_prefix("lifetime.")?.starts_with("start")))
}

/// libnvvm may yet put any other in registers, which sharing a place would prevent.
fn stays_in_memory(pointer: Value) -> bool {
    pointer.users().into_iter().any(|user| match user.opcode() {
        Some(Opcode::Gep) => {
            !user.operands()[1..].iter().all(|index| index.is_constant()) || stays_in_memory(user)
        }
        Some(Opcode::Call) => {
            !user.callee().is_function() || user.callee().has(Place::Function, "noinline")
        }
        Some(Opcode::Store) => user.operand(0) == pointer,
        _ => false,
    })
}

fn overlaps(function: Value, variables: &HashSet<Value>) -> Overlaps {
    let mut overlaps = Overlaps::new();
    if variables.len() < 2 {
        return overlaps;
    }
    let flow = Flow::of(function);
    let markers_in = |block: &Block| {
        block
            .instructions()
            .into_iter()
            .filter_map(marker)
            .filter(|(own, _)| variables.contains(own))
            .collect()
    };
    let markers: Vec<Vec<_>> = flow.blocks.iter().map(markers_in).collect();
    let (mut alive_after, mut has_changed) = (HashMap::<Block, HashSet<Value>>::new(), true);
    while std::mem::take(&mut has_changed) {
        for (&block, markers) in flow.blocks.iter().zip(&markers) {
            let before = flow.predecessors(block).iter().filter_map(|block| alive_after.get(block));
            let mut alive: HashSet<_> = before.flatten().copied().collect();
            for &(variable, starts) in markers {
                if starts {
                    overlaps.entry(variable).or_default().extend(&alive);
                    alive.insert(variable);
                } else {
                    alive.remove(&variable);
                }
            }
            let count = alive.len();
            has_changed |= alive_after.insert(block, alive).is_none_or(|old| old.len() != count);
        }
    }
    overlaps
}

fn merge(module: &Module, mut variables: Vec<Value>, overlaps: &Overlaps) {
    let size = |variable: &Value| module.size_of(variable.element_type());
    variables.sort_by_key(|variable| Reverse(size(variable)));
    let mut slots: Vec<Vec<Value>> = Vec::new();
    for variable in variables {
        let is_apart = |other: &Value| {
            !overlaps[&variable].contains(other) && !overlaps[other].contains(&variable)
        };
        match slots.iter_mut().find(|sharers| sharers.iter().all(is_apart)) {
            Some(sharers) => sharers.push(variable),
            None => slots.push(vec![variable]),
        }
    }
    for sharers in slots.into_iter().filter(|sharers| sharers.len() > 1) {
        let slot = Builder::before(sharers[0].block().instructions()[0])
            .alloca(Type::int(8).array(size(&sharers[0])));
        slot.set_alignment(sharers.iter().map(|variable| variable.alignment()).fold(1, u32::max));
        sharers.into_iter().for_each(|variable| variable.replace_with(slot));
    }
}
