//! Has a warp's lanes join again after a loop or an `if` that they leave at different times.
//!
//! ptxas is sure to join them only where a region has one way out. With a second, be it a `break` or a fast path's
//! restart, each group of lanes may run the code after the region by itself: up to 32 times. So all ways out go to one
//! block, which then sends each lane on.
//!
//! ```text
//! loop:                                     loop:
//!   br i1 %found, label %some, label %next    br i1 %found, label %hub, label %next
//! next:                                     next:
//!   br i1 %more, label %loop, label %none     br i1 %more, label %loop, label %hub
//!                                           hub:
//!                                             %way = phi i32 [0, %loop], [1, %next]
//!                                             br i1 (%way == 0), label %some, label %none
//! ```

use super::{
    checks::{only_panics, only_restarts},
    prefetching::work,
};
use crate::{
    analysis::control_flow::Flow,
    llvm::{Block, Builder, IntPredicate::Eq, Module, Opcode, Type, Value},
};
use std::collections::{HashMap, HashSet};

/// The code after an `if` runs twice at most, which is worth the hub's three instructions from about so many.
const LEAST_AFTER_AN_IF: usize = 24;
/// Likewise for the code that only some of a loop's ways out lead to.
const LEAST_AFTER_AN_EXIT: usize = 6;

type Region = HashSet<Block>;

/// Returns whether it changed anything. Its variables are left for `mem2reg`.
pub fn apply(module: &Module, function: Value) -> bool {
    let mut regions = plan(function);
    if regions.is_empty() {
        return false;
    }
    // With every value in a variable, no new edge can keep a definition from dominating its uses. That pass
    // erases no block, so the regions can still be compared with the function's.
    let variables =
        || function.blocks()[0].instructions().into_iter().filter(|each| each.is(Opcode::Alloca));
    let own = HashSet::<Value>::from_iter(variables());
    module.run_passes_on([function], "reg2mem");
    let values = Vec::from_iter(variables().filter(|variable| !own.contains(variable)));
    regions.sort_by_key(|region| std::cmp::Reverse(region.len()));
    let original = Flow::of(function);
    for region in &mut regions {
        // That pass has split some edges.
        let is_inside = |block: &Block| {
            let ends = [original.predecessors(*block), &block.terminator().successors()].concat();
            ends.len() == 2 && ends.iter().all(|end| region.contains(end))
        };
        region.extend(Vec::from_iter(original.blocks.iter().copied().filter(is_inside)));
    }
    while let Some(region) = regions.pop() {
        let added = funnel(function, &region, &values);
        let outer = regions.iter_mut().filter(|outer| outer.is_superset(&region));
        outer.for_each(|outer| outer.extend(&added));
    }
    true
}

/// The regions that are to have one way out.
fn plan(function: Value) -> Vec<Region> {
    let (flow, varying) = (Flow::of(function), varying(function));
    let onward = |block: Block| {
        Vec::from_iter(block.terminator().successors().into_iter().filter(|&to| !only_panics(to)))
    };
    let forks = |block: Block| onward(block).len() > 1 && varying.contains(&block.terminator());
    let after = |start: Vec<Block>, end: Option<Block>| {
        let (mut pending, mut found) = (start, Region::new());
        while let Some(block) = pending.pop() {
            if Some(block) != end && found.insert(block) {
                pending.extend(onward(block));
            }
        }
        found
    };
    let work_in = |blocks: &Region| -> usize {
        blocks.iter().flat_map(|block| block.instructions()).map(work).sum()
    };
    let (loops, ends) = (flow.loops(), flow.towards(|block| block.terminator().is(Opcode::Ret)));

    let mut regions = Vec::new();
    let mut before_joins = HashMap::<Block, (Region, bool)>::new();
    for &fork in flow.blocks.iter().filter(|&&block| forks(block)) {
        let (join, home) = (ends.join_after(fork), loops.iter().rfind(|home| home.contains(fork)));
        let left = home.filter(|home| join.is_none_or(|join| !home.contains(join)));
        if let Some(join) = join {
            let (region, has_loop) = before_joins.entry(join).or_default();
            region.extend(after(vec![fork], Some(join)));
            *has_loop |= left.is_some();
        }
        let Some(home) = left else { continue };
        let inside = Region::from_iter(home.blocks.iter().copied());
        let exits =
            &home.blocks.iter().flat_map(|&block| onward(block)).collect::<Region>() - &inside;
        let arms = || &after(exits.iter().copied().collect(), join) - &inside;
        if exits.len() > 1 && !regions.contains(&inside) && work_in(&arms()) >= LEAST_AFTER_AN_EXIT
        {
            regions.push(inside);
        }
    }
    for &join in &flow.blocks {
        let Some((region, has_loop)) = before_joins.remove(&join) else { continue };
        let restarts =
            |block: &Block| block.terminator().successors().into_iter().any(only_restarts);
        let rest = after(vec![join], None);
        let is_worth_it = match has_loop {
            true => work_in(&rest) > 0,
            false => {
                work_in(&rest) >= LEAST_AFTER_AN_IF
                    || loops.iter().any(|home| rest.contains(&home.header))
            }
        };
        if is_worth_it && region.iter().any(restarts) {
            regions.push(region);
        }
    }
    regions
}

/// What is computed from a thread's index. A wrong answer costs only time.
fn varying(function: Value) -> HashSet<Value> {
    let is_index = |each: &Value| each.intrinsic().is_some_and(|name| name.contains(".tid."));
    let mut pending = Vec::from_iter(function.instructions().into_iter().filter(is_index));
    let mut found = HashSet::new();
    while let Some(value) = pending.pop() {
        if found.insert(value) {
            pending.extend(value.users());
        }
    }
    found
}

/// Sends every edge that leaves the region through one block, but for those to a panic. Returns the new blocks.
fn funnel(function: Value, region: &Region, values: &[Value]) -> Vec<Block> {
    let leaves = |to: &Block| !region.contains(to) && (!only_panics(*to) || only_restarts(*to));
    let (word, mut added) = (Type::int(32), Vec::new());
    let mut new_block = || {
        let block = function.append_block();
        added.push(block);
        block
    };
    let (way, hub) = (Builder::before(function.instructions()[0]).alloca(word), new_block());
    let (mut targets, mut restart) = (Vec::new(), None);
    for branch in
        function.blocks().into_iter().filter(|block| region.contains(block)).map(Block::terminator)
    {
        for (index, to) in (0..).zip(branch.successors()).filter(|(_, to)| leaves(to)) {
            let builder = Builder::at_end(new_block());
            branch.set_successor(index, builder.block());
            let to = if only_restarts(to) {
                // It needs none of them, so none is kept or copied for it.
                values
                    .iter()
                    .for_each(|&value| _ = builder.store(value.element_type().undef(), value));
                *restart.get_or_insert(to)
            } else {
                take_in(&builder, to)
            };
            if !targets.contains(&to) {
                targets.push(to);
            }
            let number = targets.iter().position(|&each| each == to).expect("it is there");
            builder.store(word.constant(number as u32), way);
            builder.jump(hub);
        }
    }
    let builder = Builder::at_end(hub);
    // libnvvm would thread the jumps again, if it could see the number.
    let number = builder.pure_asm("", "=r,0", word, &[builder.load(word, way)]);
    let (last, others) = targets.split_last().expect("the region has a way out");
    for (index, &to) in (0u32..).zip(others) {
        let next = new_block();
        builder.branch(builder.icmp(Eq, number, word.constant(index)), to, next);
        builder.move_to(next);
    }
    builder.jump(*last);
    added
}

/// Copies to the builder a block that only sets the variables of the next one's `phi`s, so that the edges to that next
/// block need not be told apart. Returns where to go on.
fn take_in(builder: &Builder, block: Block) -> Block {
    let (instructions, mut copies) = (block.instructions(), HashMap::new());
    let [ref code @ .., jump] = instructions[..] else { unreachable!("it has a terminator") };
    let is_variable = |pointer: Value| pointer.is(Opcode::Alloca);
    let only_moves = code.iter().all(|each| match each.opcode() {
        Some(Opcode::Load) => is_variable(each.operand(0)),
        Some(Opcode::Store) => is_variable(each.operand(1)),
        _ => false,
    });
    let [next] = jump.successors()[..] else { return block };
    if !only_moves || jump.unrolling().is_some() {
        return block;
    }
    for &each in code {
        let copy = builder.duplicate(each);
        copy.set_operand(0, *copies.get(&each.operand(0)).unwrap_or(&each.operand(0)));
        copies.insert(each, copy);
    }
    next
}
