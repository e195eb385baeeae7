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
    checks::{Comparison, Term, Test, all_of, always_reaches},
    fast_path::{guard_start, hoist, is_uniform},
    intervals::Intervals,
    narrowing,
    symbolic_ranges::SymbolicRanges,
};
use crate::{
    analysis::control_flow::Flow,
    llvm::{Block, Builder, IntPredicate::Ult, Module, Opcode, Type, Value, ValueKind},
    nvptx::launch::Launches,
};
use std::{collections::HashMap, iter::successors};

/// Each takes a register until it is used.
const MOST_EARLY_LOADS: usize = 8;

/// The branch by which the threads beyond an output's end return, if only checks come before it.
pub struct Guard {
    pub test: Test,
    /// Each of its terms, as a value and the limit that it must be below, which is the same for all threads.
    pub limits: Vec<(Value, Value)>,
}

impl Guard {
    pub fn of(flow: &Flow) -> Option<Self> {
        let is_only_way = |block: &Block| flow.predecessors(*block).len() == 1;
        let test = Test::at_end_of(behind_checks(flow, flow.blocks[0]).last()?, only_returns)?;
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
    let (inside, limits) =
        guard.as_ref().map_or((first.onward, &[][..]), |guard| (guard.test.onward, &guard.limits));
    // All conditions meet here, so that one that follows from another is dropped.
    let mut all = SymbolicRanges::new(&intervals, inside, limits);
    let small_launch = (limits.len() > 1)
        .then(|| SymbolicRanges::new(&intervals, inside, limits))
        .and_then(|mut own| {
            let condition = own.assume_small_launch()?;
            all.adopt(&own, &condition)
        });
    let ranges_in = |block: Block| {
        let mut ranges = SymbolicRanges::new(&intervals, block, limits);
        if small_launch.is_some() && ranges.assume_small_launch().is_none() {
            return SymbolicRanges::new(&intervals, block, limits);
        }
        ranges
    };
    let (mut tests, mut pooled, mut shorter) =
        (Vec::new(), Vec::from_iter(small_launch.clone()), Vec::new());
    let mut moved = Vec::new();
    for check in flow.blocks[1..].iter().filter_map(|&block| Test::check_at_end_of(block)) {
        let block = check.branch.block();
        let is_inside = flow.dominates(inside, block);
        let from = if is_inside { inside } else { first.onward };
        // One that the threads may pass by could fail for a launch that is right, and all would restart. That is
        // unlikely if it needs no more than an input as long as the output, unless an argument switches it off.
        let is_sure = always_reaches(from, block);
        if !is_sure && (!is_inside || limits.is_empty() || is_optional(flow, from, block)) {
            continue;
        }
        let mut ranges =
            if is_inside { ranges_in(block) } else { SymbolicRanges::new(&intervals, block, &[]) };
        let (builder, mut rest, mut conditions) =
            (Builder::before(check.branch), check.terms(), Vec::new());
        let mut own = Vec::from_iter(
            rest.extract_if(.., |term| is_sure && is_uniform(term.value))
                .map(|term| term.build(&builder)),
        );
        let covered = rest.extract_if(.., |term| {
            let found =
                term.comparison().and_then(|comparison| match ranges.conditions(comparison)? {
                    found if is_sure || found.is_empty() => Some(found),
                    _ => Some(vec![ranges.condition_on_length(comparison)?]),
                });
            let found = found.filter(|found| found.iter().all(|each| ranges.is_uniform(each)));
            moved.extend(term.comparison().filter(|_| found.is_some() && is_sure && is_inside));
            found.map(|found| conditions.extend(found)).is_some()
        });
        if covered.count() + own.len() == 0 {
            continue;
        }
        for condition in ranges.strongest(conditions) {
            match all.adopt(&ranges, &condition).filter(|_| is_inside) {
                Some(condition) => pooled.push(condition),
                None => own.push(ranges.test(&builder, &condition)),
            }
        }
        tests.extend(own);
        shorter.push((check, all_of(&builder, rest.iter().map(|term| term.build(&builder)))));
    }
    // A load need not wait for the checks that are left, if its index is in bounds whatever those find.
    let (checked, mut early) = (Vec::from_iter(behind_checks(flow, inside)), Vec::new());
    let is_known = |index: Value| {
        index.kind() != ValueKind::Instruction || flow.dominates(index.block(), inside)
    };
    for comparison in moved.into_iter().filter(|each| each.predicate == Ult && is_known(each.left))
    {
        let mut loads = loads_checked_by(module, kernel, launches, comparison);
        loads.retain(|load| checked[1..].contains(&load.block()));
        let conditions = all
            .conditions(comparison)
            .filter(|found| found.iter().all(|each| all.is_uniform(each)));
        if let Some(conditions) = conditions.filter(|_| !loads.is_empty()) {
            pooled.extend(conditions);
            early.extend(loads);
        }
    }
    if shorter.is_empty() && small_launch.is_none() {
        return is_new;
    }
    let (start, mut hoisted) = (Builder::before(first.branch), HashMap::new());
    // Nothing leads to this block, so it may use values from any other.
    let originals = Builder::at_end(kernel.append_block());
    let mut pooled = all.strongest(pooled);
    tests.extend(pooled.iter().map(|condition| all.test(&originals, condition)));
    originals.unreachable();
    // Each may be poison if an earlier check fails.
    let copy = |test| start.freeze(hoist(&start, test, &mut hoisted).expect("it is uniform"));
    let tests = Vec::from_iter(tests.into_iter().map(copy));
    let needed = |load: Value| [load.operand(0).operand(1), load.operand(0), load];
    for value in early.into_iter().take(MOST_EARLY_LOADS).flat_map(needed) {
        if !is_known(value) {
            value.move_before(inside.terminator());
        }
    }
    // Intervals have told all that follows from a condition with no product.
    pooled.retain(|condition| condition.terms().any(|(variables, _)| variables.len() > 1));
    if !pooled.is_empty() {
        let inner = flow.blocks.iter().filter(|&&block| flow.dominates(inside, block));
        narrowing::of_cells(inner.map(|&block| (block, ranges_in(block).assuming(&all, &pooled))));
    }
    let usual = Term { value: first.condition, outcome: first.passes_if }.build(&start);
    first.pass_if(tests.into_iter().fold(usual, |a, b| start.and(a, b)));
    shorter.into_iter().for_each(|(check, passes)| check.pass_if(passes));
    true
}

/// This block, and those that only checks part from it.
fn behind_checks(flow: &Flow, start: Block) -> impl Iterator<Item = Block> {
    let is_only_way = |block: &Block| flow.predecessors(*block).len() == 1;
    successors(Some(start), move |&block| {
        Some(Test::check_at_end_of(block)?.onward).filter(is_only_way)
    })
}

/// The loads of an input's numbers that are in bounds if `index < length` is true.
fn loads_checked_by(
    module: &Module,
    kernel: Value,
    launches: &Launches,
    check: Comparison,
) -> Vec<Value> {
    let within = |value: Value, cast| if value.is(cast) { value.operand(0) } else { value };
    let params = kernel.params();
    let is_checked = |&&slice: &&usize| {
        kernel.is_read_only_param(slice) && params[slice + 1] == within(check.right, Opcode::Trunc)
    };
    let Some(&slice) = launches[&kernel.name()].slices.iter().find(is_checked) else {
        return Vec::new();
    };
    // An element is at least as large as its alignment.
    let fits = |ty: Type| module.size_of(ty) <= kernel.param_alignment(slice).into();
    let is_element = |address: &Value| {
        address.is(Opcode::Gep)
            && matches!(address.operands()[..], [_, index] if index.ty().bits() == 64 && within(index, Opcode::ZExt) == within(check.left, Opcode::ZExt))
            && fits(address.element_type())
    };
    let users = params[slice].users().into_iter().filter(is_element).flat_map(Value::users);
    users
        .filter(|user| user.is(Opcode::Load) && user.is_plain_access() && fits(user.ty()))
        .collect()
}

/// Whether the way from `from` to `block` has a branch that all threads take alike.
fn is_optional(flow: &Flow, from: Block, block: Block) -> bool {
    let forks = flow.dominators(block).take_while(|&each| each != from).flat_map(|each| match flow
        .predecessors(each)
    {
        &[fork] if Test::check_at_end_of(fork).is_none() => Some(fork.terminator()),
        _ => None,
    });
    forks.filter(|branch| branch.successors().len() > 1).any(|branch| {
        let test = Test::at_end_of(branch.block(), |next| !flow.dominates(next, block));
        test.is_none_or(|test| test.terms().iter().any(|term| is_uniform(term.value)))
    })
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
