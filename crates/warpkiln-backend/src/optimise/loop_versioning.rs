//! Loop versioning. One test before a loop checks the whole range of each index. If it passes, a copy without
//! bounds checks runs; otherwise the original does. So the same threads panic, at the same place.
//!
//! ```text
//! loop:                                     %all = icmp ule i64 %n, %len
//!   %ok = icmp ult i64 %k, %len             br i1 %all, label %copy, label %loop
//!   br i1 %ok, label %body, label %panic  copy:
//!                                           br label %body.copy
//! ```

use super::{
    checks::{Comparison, Test},
    cloning,
    fast_path::{self, Restartable},
    index_ranges::IndexRanges,
    narrow_counters::{LARGEST_UNROLLED, NarrowCounter},
    trip_counts::TripCounter,
};
use crate::{
    analysis::control_flow::{Flow, Loop},
    llvm::{Block, Builder, Module, Opcode, Place, Type, Unrolling, Value},
};
use std::{
    collections::{HashMap, HashSet},
    iter::successors,
};
use warpkiln_abi::symbols::ANY_LANES;

/// A check in a longer stretch of code than this costs too little for a second copy.
const INSTRUCTIONS_FOR_A_CHECK: usize = 150;
const LARGEST_LOOP: usize = 4000;
/// In a larger one, unrolling every small loop would crowd the instruction cache.
const LARGEST_SMALL_KERNEL: usize = 2000;

/// Returns whether it changed anything.
pub fn remove_checks(module: &Module, function: Value, is_fast_path: bool) -> bool {
    let is_small_kernel = is_small_kernel(function);
    let has_check =
        |home: &Loop| home.blocks.iter().any(|&block| Test::check_at_end_of(block).is_some());
    if !Flow::of(function).loops().iter().any(|home| is_small_kernel || has_check(home)) {
        return false;
    }
    // One way in, one back edge, and values that leave only through `phi`s.
    module.run_passes_on([function], "loop-simplify,lcssa");
    let mut finished = HashSet::new();
    loop {
        let flow = Flow::of(function);
        let loops = flow.loops();
        let mut untried = loops.iter().filter(|home| finished.insert(home.header));
        let restartable = is_fast_path.then(|| Restartable::of(function));
        let versioned = untried.find_map(|outer| {
            Some((
                outer,
                version(module, &flow, &loops, outer, is_small_kernel, restartable.as_ref())?,
            ))
        });
        let Some((outer, copy)) = versioned else { return true };
        // The loops inside the copy are still to be tried.
        finished.extend(outer.blocks.iter().chain([&copy]));
    }
}

pub fn is_small_kernel(function: Value) -> bool {
    function.is_kernel() && function.instructions().len() <= LARGEST_SMALL_KERNEL
}

/// Returns the copy's header.
fn version(
    module: &Module,
    flow: &Flow,
    loops: &[Loop],
    outer: &Loop,
    may_grow: bool,
    restartable: Option<&Restartable>,
) -> Option<Block> {
    let instructions = outer.instructions();
    let [entrance] = flow
        .predecessors(outer.header)
        .iter()
        .filter(|&&block| !outer.contains(block))
        .collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let jump = Some(entrance.terminator()).filter(|jump| jump.successors().len() == 1)?;
    // Threads that chose different copies would wait at different barriers.
    let must_agree = instructions.iter().any(|&instruction| meets_other_threads(instruction));
    if instructions.len() > LARGEST_LOOP || must_agree && !starts_with_whole_block(outer) {
        return None;
    }

    let builder = Builder::before(jump);
    let checks =
        Vec::from_iter(outer.blocks.iter().filter_map(|&block| Test::check_at_end_of(block)));
    let has_restart = checks.iter().any(Test::restarts);
    // An index into a slice that is used only now and then is mostly out of range just for the threads at an edge.
    let comparisons = checks.iter().flat_map(|check| {
        let is_regular = runs_in_every_round(flow, outer, check.branch.block());
        check
            .comparisons()
            .into_iter()
            .filter(move |part| is_regular || has_restart && !part.right.is_constant())
    });
    let mut ranges = IndexRanges::new(module, flow, loops, outer, &builder);
    let (mut removed, mut verdicts) = ranges.verdicts(comparisons.collect());
    let inside: Vec<_> = loops.iter().filter(|home| outer.contains(home.header)).collect();
    let counting = TripCounter { module, builder: &builder, home: outer, outer };
    let counter = (may_grow && inside.len() == 1).then(|| NarrowCounter::plan(&counting)).flatten();
    // ptxas overlaps no iterations of a loop that may end early. A loop that does so is not wrong, and keeps its original.
    let may_end_early = counter.is_some() && !must_agree && {
        let (exits, never_taken) = ranges.verdicts(early_exits(flow, outer));
        removed.extend(&exits);
        verdicts.extend(never_taken);
        !exits.is_empty()
    };
    let gains_unrolling = counter.is_some() && instructions.len() <= LARGEST_UNROLLED;
    if instructions.len() > removed.len() * INSTRUCTIONS_FOR_A_CHECK && !gains_unrolling {
        return None;
    }

    let mut values = HashMap::new();
    let header = cloning::copy(&outer.blocks, jump.parent_function(), &mut values);
    for Comparison { instruction, outcome, .. } in removed {
        // One that is made before the loop has other users, of which the verdict says nothing.
        let outcome = Type::int(1).constant(outcome);
        match values.get(&instruction) {
            Some(copied) => copied.replace_uses_with(outcome),
            None => instruction
                .users()
                .iter()
                .filter_map(|user| values.get(user))
                .for_each(|user| user.replace_operand(instruction, outcome)),
        }
    }
    if let Some(counter) = counter {
        counter.install(outer, &values);
        verdicts.push(counter.fits);
    }
    inside.iter().for_each(|fallback| Unrolling::Never.attach_to(&fallback.back_edges()));
    let verdict = verdicts.into_iter().reduce(|a, b| builder.and(a, b))?;
    let verdict = if must_agree { in_whole_block(&builder, verdict) } else { verdict };
    // A fast path has its fallback already.
    if restartable.is_some_and(|places| places.allows(jump)) && !may_end_early {
        builder.branch(verdict, header, fast_path::restart(module, jump.parent_function()));
        outer.header.replace_predecessor(*entrance, None);
    } else {
        builder.branch(verdict, header, outer.header);
    }
    jump.erase();
    Some(header)
}

/// What keeps a loop going at its ways out before the last, as `take` and `step_by` leave them.
fn early_exits(flow: &Flow, home: &Loop) -> Vec<Comparison> {
    let passed = flow.dominators(home.latches[0]).skip(1).take_while(|&block| home.contains(block));
    let exits = passed.filter(|&block| Test::check_at_end_of(block).is_none());
    let tests = exits.filter_map(|block| Test::at_end_of(block, |next| !home.contains(next)));
    tests.flat_map(|test| test.comparisons()).collect()
}

pub fn meets_other_threads(instruction: Value) -> bool {
    let is_convergent = |site: Value| site.has(Place::Function, "convergent");
    instruction.is(Opcode::Call)
        && (is_convergent(instruction)
            || instruction.callee().is_function() && is_convergent(instruction.callee()))
        && !instruction.callee().name().contains(ANY_LANES)
}

/// Whether a thread that enters goes straight to an aligned barrier. `sync_threads` is one only where the block's
/// threads are proved to stay together, so they all enter the loop at once and may vote there.
fn starts_with_whole_block(home: &Loop) -> bool {
    let onward = |block: &Block| {
        Some(Test::check_at_end_of(*block)?.onward)
            .filter(|&next| next != home.header && home.contains(next))
    };
    let mut straight =
        successors(Some(home.header), onward).take(home.blocks.len()).flat_map(Block::instructions);
    straight.find(|&instruction| meets_other_threads(instruction)).is_some_and(|first| {
        first.intrinsic().is_some_and(|name| name == "nvvm.barrier.cta.sync.aligned.all")
            && first.operand(0).is_zero()
    })
}

fn in_whole_block(builder: &Builder, holds: Value) -> Value {
    const VOTE: &str = "{ .reg .pred p; setp.ne.u32 p, ${1}, 0; bar.red.and.pred p, 0, p; selp.u32 ${0}, 1, 0, p; }";
    let vote = builder.asm(VOTE, "=r,r", Type::int(32), &[builder.resize(holds, 32)]);
    vote.add_flags(&["convergent"]);
    builder.is_nonzero(vote)
}

/// Or else in none. An index that is used only now and then would often fail the test for all iterations.
fn runs_in_every_round(flow: &Flow, outer: &Loop, block: Block) -> bool {
    let is_passed = |block: Block| outer.latches.iter().all(|&latch| flow.dominates(block, latch));
    let is_steady = |fork: Block| {
        let branch = fork.terminator();
        branch.successors().len() == 1
            || Test::check_at_end_of(fork).is_some()
            || !outer.defines(branch.operand(0))
    };
    let mut steps = flow
        .dominators(block)
        .zip(flow.dominators(block).skip(1))
        .take_while(|&(block, _)| !is_passed(block));
    // The way out of an inner loop is always taken in the end.
    let goes_round = |fork: Block| {
        fork.terminator().successors().into_iter().any(|next| flow.dominates(next, fork))
    };
    steps.all(|(block, fork)| is_steady(fork) || goes_round(fork) || is_join(flow, block))
}

fn is_join(flow: &Flow, block: Block) -> bool {
    flow.predecessors(block).iter().filter(|&&other| !flow.dominates(block, other)).count() > 1
}
