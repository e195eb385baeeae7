//! In a fast path, takes the checks out of a short `if`. ptxas can then predicate its loads, and start them together
//! with those of the next `if`.
//!
//! ```text
//! br i1 %wanted, label %arm, label %join    %fine = or i1 (not %wanted), %ok
//! arm:                                      br i1 %fine, label %next, label %restart
//!   br i1 %ok, label %load, label %restart  next:
//!                                           br i1 %wanted, label %load, label %join
//! ```
//!
//! A check goes on up past earlier `if`s, as far as its operands allow.

use super::{
    check_merging::is_arithmetic,
    checks::{Term, Test, all_of, only_panics},
    fast_path::guard,
    gathers::MAY_GO_EARLY,
};
use crate::{
    analysis::control_flow::{Flow, Loop},
    llvm::{Block, Builder, Module, Opcode, Type, Value, ValueKind},
};
use std::collections::{HashMap, HashSet};

/// ptxas would branch around more.
const LONGEST_ARM: usize = 30;
/// In blocks.
const FARTHEST: usize = 64;

/// Returns whether it changed anything.
pub fn apply(module: &Module, kernel: Value) -> bool {
    let flow = Flow::of(kernel);
    let loops = flow.loops();
    let (mut hoisted, mut tests) = (Vec::new(), HashMap::<Block, Vec<Value>>::new());
    for check in
        flow.blocks.iter().filter_map(|&block| Test::check_at_end_of(block)).filter(Test::restarts)
    {
        let Some(Plan { target, arms, needed }) = plan(&flow, &loops, check) else { continue };
        needed.into_iter().for_each(|instruction| instruction.move_before(target.terminator()));
        let builder = Builder::before(target.terminator());
        let passes = Term { value: check.condition, outcome: check.passes_if }.build(&builder);
        let unless_skipped =
            |inner, arm: Term| builder.select(arm.build(&builder), inner, Type::int(1).all_ones());
        // It may be poison if an earlier check fails.
        tests
            .entry(target)
            .or_default()
            .push(builder.freeze(arms.into_iter().fold(passes, unless_skipped)));
        hoisted.push(check);
    }
    hoisted.iter().for_each(|check| check.pass_if(Type::int(1).all_ones()));
    for block in &flow.blocks {
        if let Some(tests) = tests.remove(block) {
            guard(module, block.terminator(), |builder| all_of(builder, tests));
        }
    }
    !hoisted.is_empty()
}

struct Plan {
    /// The check is made at its end.
    target: Block,
    /// What must hold there for a thread to come to the check, from the innermost `if`.
    arms: Vec<Term>,
    /// What has to move there, operands first.
    needed: Vec<Value>,
}

fn plan(flow: &Flow, loops: &[Loop], check: Test) -> Option<Plan> {
    let (block, mut arms, mut best) = (check.branch.block(), Vec::new(), None);
    let home = |block| loops.iter().rposition(|home| home.contains(block));
    let steps = flow.dominators(block).zip(flow.dominators(block).skip(1)).take(FARTHEST);
    // The first block's check is the same for all threads, and must stay so.
    for (lower, upper) in
        steps.take_while(|&(_, upper)| upper != flow.blocks[0] && home(upper) == home(block))
    {
        let is_only_way = flow.predecessors(lower).len() == 1;
        if is_only_way && Test::check_at_end_of(upper).is_some() {
            continue;
        }
        if is_only_way {
            let fork = Test::at_end_of(upper, |next| next != lower);
            let Some(fork) = fork.filter(|fork| is_short_arm(flow, *fork)) else { break };
            arms.push(Term { value: fork.condition, outcome: fork.passes_if });
        } else if !is_detour(flow, upper, lower, LONGEST_ARM) {
            break;
        }
        let (mut needed, mut inputs) =
            (Vec::new(), arms.iter().map(|arm| arm.value).chain([check.condition]));
        if !inputs.all(|input| collect(flow, input, upper, &mut needed)) {
            break;
        }
        best = Some(Plan { target: upper, arms: arms.clone(), needed });
    }
    best
}

/// Whether the side that passes is short, and soon joins the other.
fn is_short_arm(flow: &Flow, fork: Test) -> bool {
    let after = fork.otherwise.terminator().successors();
    let mut joins = [fork.otherwise].into_iter().chain(after);
    joins.any(|join| {
        !join.instructions()[0].is(Opcode::Ret)
            && is_detour(flow, fork.branch.block(), join, LONGEST_ARM)
    })
}

/// Whether all paths from `fork` come to `join`, without a loop and with at most so many instructions on the way.
fn is_detour(flow: &Flow, fork: Block, join: Block, longest: usize) -> bool {
    let (mut pending, mut seen, mut length) = (vec![fork], HashSet::from([join]), 0);
    while let Some(block) = pending.pop() {
        let onward = block.terminator().successors();
        if onward.is_empty() || length > longest {
            return false;
        }
        for next in onward.into_iter().filter(|&next| !only_panics(next)) {
            if flow.goes_back(block, next) {
                return false;
            } else if seen.insert(next) {
                length += next.instructions().len();
                pending.push(next);
            }
        }
    }
    true
}

/// Lists, operands first, what has to move for `value` to be there at the end of `target`. Fails if one cannot.
fn collect(flow: &Flow, value: Value, target: Block, needed: &mut Vec<Value>) -> bool {
    if value.kind() != ValueKind::Instruction
        || flow.dominates(value.block(), target)
        || needed.contains(&value)
    {
        return true;
    }
    // Only an iteration that is sure to run has had its load proved.
    let may_load =
        || value.has_metadata(MAY_GO_EARLY) && is_detour(flow, target, value.block(), usize::MAX);
    let can_move = (is_arithmetic(value) || may_load())
        && value.operands().into_iter().all(|operand| collect(flow, operand, target, needed));
    needed.push(value);
    can_move
}
