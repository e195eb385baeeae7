//! In a fast path, guesses that indices and lengths are small, and restarts if one is not. `narrowing.rs` then
//! finds those tests, and computes what follows in 32 bits.
//!
//! ```text
//! %row = mul i64 %y, %width                 %row = mul i64 %y, %width
//!                                           %small = icmp ult i64 %row, 1073741824
//!                                           br i1 %small, label %next, label %restart
//! ```

use super::{
    checks::{Test, split_offset},
    fast_path::{Restartable, guard, guard_start},
    gathers::steps_evenly,
    intervals::{Interval, Intervals, operation},
};
use crate::{
    analysis::control_flow::Flow,
    llvm::{Builder, IntPredicate::*, Module, Opcode, Type, Value, ValueKind},
    nvptx::launch::Launches,
};
use std::collections::HashSet;

/// Leaves room to add a few such values.
const LIMIT: u64 = 1 << 30;
/// A guess lets the next round see whether what is computed from that value needs one too.
const ROUNDS: usize = 4;

pub fn guess_small(module: &Module, kernel: Value, launches: &Launches) {
    let params = indices(kernel);
    let params = Vec::from_iter(kernel.params().into_iter().filter(|param| params.contains(param)));
    guard_start(module, kernel, |builder| {
        let tests = params.iter().map(|&param| is_small(builder, param, may_be_negative(param)));
        tests.fold(Type::int(1).all_ones(), |a, b| builder.and(a, b))
    });
    let mut indices = indices(kernel);
    for _ in 0..ROUNDS {
        let restartable = Restartable::of(kernel);
        let intervals = Intervals::of(kernel, launches);
        let (mut guesses, loops) = (Vec::new(), intervals.flow.loops());
        let values = intervals.flow.blocks[1..].iter().flat_map(|block| block.instructions());
        for value in values.filter(|value| indices.contains(value)) {
            let next = after(value);
            // Loop versioning has a better way with a value that steps: one test for all iterations. And a loop that has
            // no check would lose its unrolling by one.
            let spoils_loop = || {
                loops.iter().rfind(|home| home.defines(value)).is_some_and(|home| {
                    steps_evenly(value, home, 8)
                        || home.blocks.iter().all(|&block| Test::check_at_end_of(block).is_none())
                })
            };
            if !intervals.at(value, value.block()).fits()
                && restartable.allows(next)
                && !spoils_loop()
            {
                let operands =
                    sources(value).into_iter().map(|each| intervals.at(each, value.block()));
                let operands = Vec::from_iter(operands);
                // A loop's counter has to be the first, as it depends on itself.
                let is_counter = value.is(Opcode::Phi) && intervals.is_loop_header(value.block());
                if is_counter || operands.iter().all(|operand| operand.fits()) {
                    guesses.push((value, operands));
                }
            }
        }
        if guesses.is_empty() {
            return;
        }
        for (value, operands) in guesses {
            indices.remove(&value);
            guess(module, value, if value.is(Opcode::Phi) { &[] } else { &operands });
        }
    }
}

fn after(value: Value) -> Value {
    let mut rest =
        value.block().instructions().into_iter().skip_while(|&each| each != value).skip(1);
    rest.find(|each| !each.is(Opcode::Phi)).expect("a terminator")
}

fn guess(module: &Module, value: Value, operands: &[Interval]) {
    let is_natural = operands.iter().all(|operand| operand.least >= 0);
    let below = |builder: &Builder, value: Value, limit: u64| {
        builder.icmp(Ult, value, value.ty().constant(limit))
    };
    let factor = match (value.opcode(), value.operands().get(1).and_then(|each| each.as_u64())) {
        (Some(Opcode::Mul), Some(factor @ 1..1024)) => Some(factor),
        (Some(Opcode::Shl), Some(bits @ ..10)) => Some(1 << bits),
        _ => None,
    };
    if let Some(factor) = factor.filter(|_| is_natural) {
        // Testing the operands saves computing the result in 64 bits.
        guard(module, value, |builder| {
            builder.freeze(below(builder, value.operand(0), LIMIT / factor))
        });
    } else if value.is(Opcode::Add) && is_natural {
        for index in (0..2).filter(|&index| operands[index].most >= LIMIT.into()) {
            guard(module, value, |builder| {
                builder.freeze(below(builder, value.operand(index as u32), LIMIT))
            });
        }
    } else if let Some(name @ ("fptoui" | "fptosi")) = operation(value).as_deref() {
        // Converting to 32 bits saturates too, and so gives the same for whatever is small.
        let (builder, float, is_signed) =
            (Builder::before(value), value.operand(0), name == "fptosi");
        let ty = Type::function(Type::int(32), &[float.ty()]);
        let convert = module.declare(&format!("llvm.{name}.sat.i32.f{}", float.ty().bits()), ty);
        let wide = builder.resize_as(is_signed, builder.call(convert, &[float]), 64);
        value.replace_with(wide);
        guard(module, after(wide), |builder| is_small(builder, wide, is_signed));
    } else {
        let is_signed = if operands.is_empty() { may_be_negative(value) } else { !is_natural };
        guard(module, after(value), |builder| is_small(builder, value, is_signed));
    }
}

fn is_small(builder: &Builder, value: Value, is_signed: bool) -> Value {
    // The value may have been computed ahead of the branch that makes it valid.
    let test = |predicate, limit: u64| {
        builder.freeze(builder.icmp(predicate, value, value.ty().constant(limit)))
    };
    if is_signed {
        builder.and(test(Slt, LIMIT), test(Sgt, LIMIT.wrapping_neg()))
    } else {
        test(Ult, LIMIT)
    }
}

/// Whether it looks like an offset, or is compared with a sentinel such as `usize::MAX`. A wrong answer costs only time.
fn may_be_negative(value: Value) -> bool {
    let users = value.users();
    let is_signed_test = |user: &Value| {
        user.is(Opcode::ICmp)
            && (user.int_predicate().is_signed()
                || user.operand(1).as_i64().is_some_and(|other| other < 0))
    };
    let only_moves = |user: &Value| {
        matches!(user.opcode(), Some(Opcode::Add | Opcode::Sub | Opcode::Phi))
            && !user.flags().contains(&"nuw")
    };
    users.iter().any(is_signed_test) || users.iter().all(only_moves)
}

/// What an index is made of: the operands that are about as large as the result, or smaller.
fn sources(value: Value) -> Vec<Value> {
    use Opcode::*;
    match value.opcode() {
        _ if value.kind() != ValueKind::Instruction => Vec::new(),
        Some(Add | Sub | Mul | Phi | Freeze | UDiv | SDiv) => value.operands(),
        Some(Or) if value.is_sum() => value.operands(),
        Some(Shl) => vec![value.operand(0)],
        Some(URem | SRem) => vec![value.operand(1)],
        Some(Select) => value.operands()[1..].into(),
        Some(Call) if operation(value).is_some_and(|name| !name.starts_with("fpto")) => {
            value.arguments()
        }
        _ => Vec::new(),
    }
}

/// The 64-bit values that lead to a check or to a loop's test. A hash or a seed does not.
fn indices(kernel: Value) -> HashSet<Value> {
    let flow = Flow::of(kernel);
    let is_wide = |value: &Value| value.ty() == Type::int(64) && !value.is_constant();
    let checks = flow.blocks.iter().filter_map(|&block| Test::check_at_end_of(block));
    let loops = flow.loops();
    let exits = loops.iter().flat_map(|home| {
        let tests = home
            .blocks
            .iter()
            .filter_map(|&block| Test::at_end_of(block, |next| !home.contains(next)));
        let counts = |side| home.counter(side).or(home.counter(split_offset(side).0)).is_some();
        tests.filter(move |test| {
            test.comparisons().iter().any(|part| counts(part.left) || counts(part.right))
        })
    });
    let parts = checks.chain(exits).flat_map(|test| test.comparisons());
    // `assert!(hash != 0)` says nothing of size.
    let mut pending = Vec::from_iter(
        parts
            .filter(|part| !matches!(part.predicate, Eq | Ne))
            .flat_map(|part| [part.left, part.right]),
    );
    let pairs =
        Vec::from_iter(kernel.instructions().into_iter().filter(|each| {
            matches!(each.opcode(), Some(Opcode::ICmp | Opcode::UDiv | Opcode::URem))
        }));
    // A thread's number, too, is an index.
    let is_small_number = |value: Value| value.is(Opcode::ZExt) || value.is(Opcode::SExt);
    let mut found = HashSet::new();
    loop {
        while let Some(value) = pending.pop() {
            if is_wide(&value) && found.insert(value) {
                pending.extend(sources(value));
            }
        }
        // So is whatever an index is compared with, or divided by.
        for &pair in &pairs {
            let [a, b] = [0, 1].map(|index| pair.operand(index));
            let sides =
                [(a, b), (b, a)].into_iter().take(if pair.is(Opcode::ICmp) { 2 } else { 1 });
            let others = sides.filter(|&(own, _)| {
                found.contains(&own) || is_small_number(own) && !pair.is(Opcode::ICmp)
            });
            pending.extend(
                others
                    .map(|(_, other)| other)
                    .filter(|other| is_wide(other) && !found.contains(other)),
            );
        }
        if pending.is_empty() {
            return found;
        }
    }
}
