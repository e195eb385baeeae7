//! Makes a counted loop of `for i in a..=b`. Its iterator does not step past the end, so the counter depends on a
//! comparison, and no loop pass can follow it. But on the way back round the loop, that comparison's outcome is known.
//!
//! ```text
//! %last = icmp eq i32 %i, %b                %next = add nsw i32 %i, 1
//! %next = select i1 %last, %b, %i.plus.1    %more = icmp slt i32 %i, %b
//! %more = !%last && icmp sle %next, %b
//! ```

use super::checks::{Comparison, Test, split_offset};
use crate::{
    analysis::control_flow::{Flow, Loop},
    llvm::{Builder, IntPredicate::*, Opcode, Value},
};

/// Returns whether it changed anything.
pub fn simplify(function: Value) -> bool {
    let (flow, mut has_changed) = (Flow::of(function), false);
    for home in flow.loops() {
        let [latch] = home.latches[..] else { continue };
        let passed = flow.dominators(latch).take_while(|&block| home.contains(block));
        let exits = Vec::from_iter(
            passed.filter_map(|block| Test::at_end_of(block, |next| !home.contains(next))),
        );
        for counter in home.header.phis() {
            let Some((_, next)) = home.carried(counter) else { continue };
            for (exit, known) in exits
                .iter()
                .flat_map(|exit| exit.comparisons().into_iter().map(move |part| (exit, part)))
            {
                if let Some(step) =
                    given(next, known).filter(|&step| split_offset(step).0 == counter)
                {
                    counter.replace_operand(next, step);
                    exits.iter().for_each(|later| {
                        use_in_test(&flow, &home, (*exit, known), *later, [next, step])
                    });
                    has_changed = true;
                    break;
                }
            }
        }
    }
    has_changed
}

/// What `value` is once that comparison has held.
fn given(value: Value, known: Comparison) -> Option<Value> {
    let outcome = |condition: Value| {
        let predicate = condition.is(Opcode::ICmp).then(|| condition.int_predicate())?;
        let own = if known.outcome { known.predicate } else { known.predicate.negated() };
        let is_same = condition.operands() == known.instruction.operands();
        [(own, known.outcome), (own.negated(), !known.outcome)]
            .into_iter()
            .find(|&(each, _)| is_same && each == predicate)
            .map(|(_, outcome)| outcome)
    };
    if value.is(Opcode::Select) {
        return Some(value.operand(if outcome(value.operand(0))? { 1 } else { 2 }));
    }
    let [base, flag] = value.is(Opcode::Add).then(|| value.operands())?[..] else { return None };
    let (base, flag) = if flag.is(Opcode::Phi) { (flag, base) } else { (base, flag) };
    let step = match flag.opcode()? {
        Opcode::ZExt => value.ty().constant(1u32),
        Opcode::SExt => value.ty().all_ones(),
        _ => return None,
    };
    let sum = outcome(flag.operand(0))?.then(|| Builder::before(value).add(base, step))?;
    let flags = value.flags();
    sum.promise_no_wrap(flags.contains(&"nsw"), flags.contains(&"nuw"));
    Some(sum)
}

/// The iterator also tests `next` against the end, after the known comparison.
fn use_in_test(
    flow: &Flow,
    home: &Loop,
    (exit, known): (Test, Comparison),
    later: Test,
    [next, step]: [Value; 2],
) {
    let is_after = later.branch == exit.branch
        || flow.dominates(exit.onward, later.branch.block()) && exit.onward != home.header;
    let parts = if is_after { later.comparisons() } else { Vec::new() };
    for part in parts
        .into_iter()
        .filter_map(|part| part.against(|side| !home.defines(side)))
        .filter(|part| part.left == next)
    {
        let (builder, (counter, by)) = (Builder::before(part.instruction), split_offset(step));
        let no_wrap =
            step.flags().contains(&if part.predicate.is_signed() { "nsw" } else { "nuw" });
        let strict = match (part.predicate, by) {
            (Ule, 1) => Some(Ult),
            (Sle, 1) => Some(Slt),
            (Sge, -1) => Some(Sgt),
            _ => None,
        };
        let (holds, other) = match strict.filter(|_| no_wrap) {
            Some(strict) => (strict, counter),
            None => (part.predicate, step),
        };
        // `step` is poison where the known comparison fails, and there this one's outcome must not matter.
        let new =
            builder.icmp(if part.outcome { holds } else { holds.negated() }, other, part.right);
        let new = if other == step { builder.freeze(new) } else { new };
        if matches!(part.instruction.users()[..], [user] if user == later.branch || user == later.condition)
            && known.instruction != part.instruction
        {
            part.instruction.replace_uses_with(new);
        }
    }
}
