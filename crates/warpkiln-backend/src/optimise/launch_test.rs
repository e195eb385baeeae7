//! Makes one test of a fast path's start: that the launch is the usual one, that the thread has an element, and that
//! its indices are in bounds.
//!
//! A check that each thread with an element makes is made once, for the last of them. Then all that is left to ask of
//! a thread is its index. ptxas computes the rest in the uniform registers, beside the thread's own arithmetic.
//!
//! ```text
//! br i1 %usual, label %a, label %restart      %all = and i1 %usual, (%n <= %len)
//! a: br (%i < %n), label %b, label %end       %end = select i1 %all, i32 %n, i32 0
//! b: br (%i < %len), label %c, label %restart br (%i < %end), label %c, label %rare
//!                                           rare: br (%end != 0), label %end, label %restart
//! ```

use super::{
    check_merging::is_arithmetic,
    checks::{Term, Test, all_of, always_reaches},
    fast_path::{guard_start, hoist, is_uniform},
    intervals::Intervals,
    symbolic_ranges::SymbolicRanges,
};
use crate::{
    analysis::control_flow::Flow,
    llvm::{Block, Builder, IntPredicate::Ult, Module, Opcode, Type, Value},
    nvptx::launch::Launches,
};
use std::{collections::HashMap, iter::successors};

/// The branch by which the threads beyond an output's end return, if only checks come before it.
pub struct Guard {
    pub test: Test,
    /// Each of its terms, as a value and the limit that it must be below, which is the same for all threads.
    pub limits: Vec<(Value, Value)>,
}

impl Guard {
    pub fn of(flow: &Flow) -> Option<Self> {
        let is_only_way = |block: &Block| flow.predecessors(*block).len() == 1;
        let onward =
            |block: &Block| Some(Test::check_at_end_of(*block)?.onward).filter(is_only_way);
        let test = Test::at_end_of(successors(Some(flow.blocks[0]), onward).last()?, only_returns)?;
        let limit = |term: Term| {
            let part = term.comparison()?.against(is_uniform)?;
            (part.predicate == Ult && !is_uniform(part.left)).then_some((part.left, part.right))
        };
        let limits: Vec<_> = test.terms().into_iter().map(limit).collect::<Option<_>>()?;
        // With two limits on one value, neither need be reached.
        let is_single =
            |own: &(Value, Value)| limits.iter().filter(|other| other.0 == own.0).count() == 1;
        (is_only_way(&test.onward) && limits.iter().all(is_single)).then_some(Self { test, limits })
    }
}

fn only_returns(block: Block) -> bool {
    matches!(block.instructions()[..], [only] if only.is(Opcode::Ret))
}

/// Moves to the first check what it can of the later ones. Returns whether it changed anything.
pub fn hoist_checks(module: &Module, kernel: Value, launches: &Launches) -> bool {
    let is_new = first_check(kernel).is_none();
    if is_new {
        guard_start(module, kernel, |_| Type::int(1).all_ones());
    }
    let Some(first) = first_check(kernel) else { return true };
    let intervals = Intervals::of(kernel, launches);
    let (flow, guard) = (&intervals.flow, Guard::of(&intervals.flow));
    let (start, mut hoisted) = (Builder::before(first.branch), HashMap::new());
    let (mut tests, mut shorter) = (Vec::new(), Vec::new());
    for check in flow.blocks[1..].iter().filter_map(|&block| Test::check_at_end_of(block)) {
        let block = check.branch.block();
        let (from, limits) = match &guard {
            Some(guard) if flow.dominates(guard.test.onward, block) => {
                (guard.test.onward, &guard.limits[..])
            }
            _ => (first.onward, &[][..]),
        };
        // One that the threads may pass by could fail for a launch that is right, and all would restart.
        if !always_reaches(from, block) {
            continue;
        }
        let (builder, mut ranges) =
            (Builder::before(check.branch), SymbolicRanges::new(&intervals, block, limits));
        let (mut rest, mut conditions) = (check.terms(), Vec::new());
        let mut own = Vec::from_iter(
            rest.extract_if(.., |term| is_uniform(term.value)).map(|term| term.build(&builder)),
        );
        let covered = rest.extract_if(.., |term| {
            let found = term.comparison().and_then(|comparison| ranges.conditions(comparison));
            let found = found.filter(|found| found.iter().all(|each| ranges.is_uniform(each)));
            found.map(|found| conditions.extend(found)).is_some()
        });
        if covered.count() + own.len() == 0 {
            continue;
        }
        own.extend(
            ranges.strongest(conditions).iter().map(|condition| ranges.test(&builder, condition)),
        );
        // Each may be poison if an earlier check fails.
        let copy = |test| start.freeze(hoist(&start, test, &mut hoisted).expect("it is uniform"));
        tests.extend(own.into_iter().map(copy));
        shorter.push((check, all_of(&builder, rest.iter().map(|term| term.build(&builder)))));
    }
    if shorter.is_empty() {
        return is_new;
    }
    let usual = Term { value: first.condition, outcome: first.passes_if }.build(&start);
    first.pass_if(tests.into_iter().fold(usual, |a, b| start.and(a, b)));
    shorter.into_iter().for_each(|(check, passes)| check.pass_if(passes));
    true
}

/// The one that all threads make, and pass or fail together.
fn first_check(kernel: Value) -> Option<Test> {
    Test::check_at_end_of(kernel.blocks()[0])
        .filter(|check| check.restarts() && is_uniform(check.condition))
}

/// Has the guard make the first check too.
pub fn fuse(kernel: Value) {
    let Some((first, Guard { test, limits })) =
        first_check(kernel).zip(Guard::of(&Flow::of(kernel)))
    else {
        return;
    };
    let (block, (index, limit)) = (test.branch.block(), limits[0]);
    let can_go_first = |each: &Value| {
        let is_hint = each.intrinsic().is_some_and(|name| name.starts_with("experimental.noalias"));
        *each == test.branch || is_hint || is_arithmetic(*each) || is_uniform(*each)
    };
    if first.onward != block || !block.instructions().iter().all(can_go_first) {
        return;
    }
    let builder = Builder::before(test.branch);
    let usual = Term { value: first.condition, outcome: first.passes_if }.build(&builder);
    // libnvvm would take the choice apart again, if it could see it.
    let constraints = if limit.ty() == Type::int(64) { "=l,0" } else { "=r,0" };
    let chosen = builder.select(usual, limit, limit.ty().zero());
    let end = builder.pure_asm("", constraints, limit.ty(), &[chosen]);
    let limits = [(index, end)].into_iter().chain(limits[1..].iter().copied());
    let works = all_of(&builder, limits.map(|(index, limit)| builder.icmp(Ult, index, limit)));
    test.pass_if(builder.freeze(works));

    let rare = kernel.append_block();
    builder.move_to(rare);
    // A branch on `usual` itself would bring its whole computation out of the uniform registers.
    builder.branch(builder.is_nonzero(end), test.otherwise, first.otherwise);
    test.branch.set_successor(test.passes_if.into(), rare);
    Builder::before(first.branch).jump(block);
    first.branch.erase();
}
