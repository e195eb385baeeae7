//! Computes in 32 bits what is known to fit them, and folds the comparisons that intervals decide. A GPU needs two
//! instructions to add or compare 64 bits, four to multiply them, and a hundred to divide.
//!
//! ```text
//! %i = zext i32 %tid to i64                 %j.low = mul nuw nsw i32 %tid, 3
//! %j = mul i64 %i, 3                        %j = sext i32 %j.low to i64
//! %c = icmp ult i64 %j, 4096                true
//! %d = icmp ult i64 %j, 100                 %d = icmp ult i32 %j.low, 100
//! ```

use super::{
    fast_path::is_uniform,
    intervals::{Interval, Intervals, operation},
    symbolic_ranges::SymbolicRanges,
};
use crate::{
    llvm::{Block, Builder, IntPredicate::*, Module, Opcode, Type, Value, ValueKind},
    nvptx::launch::Launches,
};
use std::collections::{HashMap, HashSet};

/// An instruction, with its interval and those of its operands.
struct Plan {
    value: Value,
    result: Interval,
    operands: Vec<Interval>,
}

/// Only folds, which leaves loops as the loop passes expect them. Returns whether it changed anything.
pub fn fold(function: Value, launches: &Launches) -> bool {
    let plans = plans(function, launches);
    let folded = plans
        .iter()
        .filter_map(|plan| folded(plan).inspect(|&known| plan.value.replace_uses_with(known)));
    folded.count() > 0
}

fn plans(function: Value, launches: &Launches) -> Vec<Plan> {
    let intervals = Intervals::of(function, launches);
    let plan = |value: Value| {
        let at = |each: Value| intervals.at(each, value.block());
        let operands =
            Vec::from_iter(value.operands().into_iter().filter(|each| each.ty().is_word()).map(at));
        let result = if value.ty().is_word() { at(value) } else { *operands.first()? };
        Some(Plan { value, result, operands })
    };
    intervals.flow.blocks.iter().flat_map(|block| block.instructions()).filter_map(plan).collect()
}

/// Returns whether it changed anything.
pub fn apply(module: &Module, function: Value, launches: &Launches) -> bool {
    let plans = plans(function, launches);
    // A counter whose step stays wide would be converted in every iteration.
    let wide: HashSet<_> =
        plans.iter().filter(|plan| !plan.result.fits()).map(|plan| plan.value).collect();
    let can_narrow =
        |phi: Value| phi.operands().iter().all(|each| !wide.contains(each) || !each.is_sum());
    let (mut has_changed, mut phis) = (false, Vec::new());
    for plan in &plans {
        let Plan { value, result, .. } = *plan;
        let replacement = if value.is(Opcode::Phi)
            && value.ty().bits() == 64
            && result.fits()
            && can_narrow(value)
        {
            let narrow = Builder::before(value).phi(Type::int(32));
            let next = value.block().instructions().into_iter().find(|each| !each.is(Opcode::Phi));
            phis.push((value, narrow));
            Some(extended(&Builder::before(next.expect("a terminator")), narrow, result))
        } else if value.is(Opcode::Phi) {
            None
        } else {
            folded(plan).or_else(|| narrower(module, &Builder::before(value), plan))
        };
        has_changed |=
            replacement.inspect(|&replacement| value.replace_uses_with(replacement)).is_some();
    }
    for (wide, narrow) in phis {
        // Two edges from one block must bring the same value.
        let mut made = HashMap::new();
        for (value, from) in wide.incoming() {
            let low = *made
                .entry(from)
                .or_insert_with(|| low(&Builder::before(from.terminator()), value));
            narrow.add_incoming(low, from);
        }
    }
    has_changed
}

/// Narrows indices like `y * width + x`, which only symbolic ranges show to be small.
pub fn of_cells<'a>(blocks: impl Iterator<Item = (Block, SymbolicRanges<'a>)>) {
    use Opcode::*;
    let (mut numbers, mut addresses) = (Vec::new(), Vec::new());
    for (block, mut ranges) in blocks {
        let mut is_small = |value: Value| value.ty() == Type::int(64) && ranges.is_small(value);
        for value in block.instructions() {
            match (value.opcode(), &value.operands()[..]) {
                (Some(Add | Sub | Mul), _) if !is_uniform(value) && is_small(value) => {
                    numbers.push(value)
                }
                // LLVM adds the row and the column to the pointer one after the other.
                (Some(Gep), &[row, x])
                    if row.is(Gep)
                        && row.kind() == ValueKind::Instruction
                        && row.element_type() == value.element_type() =>
                {
                    let is_sum = matches!(row.operands()[..], [_, y] if !x.is_constant() && is_small(y) && is_small(x));
                    addresses.extend(is_sum.then_some(value));
                }
                _ => {}
            }
        }
    }
    // From the last, so that each still has the row that was found to be small.
    for address in addresses.into_iter().rev() {
        let (builder, row) = (Builder::before(address), address.operand(0));
        let index = builder.add(low(&builder, row.operand(1)), low(&builder, address.operand(1)));
        let whole = builder.element_address(
            address.element_type(),
            row.operand(0),
            &[builder.resize(index, 64)],
        );
        address.replace_uses_with(whole);
    }
    for value in numbers {
        let builder = Builder::before(value);
        let [a, b] = [0, 1].map(|index| low(&builder, value.operand(index)));
        value.replace_uses_with(
            builder.resize(builder.binary(value.opcode().expect("it has one"), a, b), 64),
        );
    }
}

/// A comparison's outcome, or the side that a minimum or a maximum takes.
fn folded(plan: &Plan) -> Option<Value> {
    let (value, &[a, b]) = (plan.value, &plan.operands[..]) else { return None };
    let is_natural = a.least >= 0 && b.least >= 0;
    if value.is(Opcode::ICmp) {
        let (predicate, is_less) = (value.int_predicate(), a.most < b.least);
        let outcome = match predicate {
            Eq | Ne => predicate == Ne,
            _ if is_natural || predicate.is_signed() => is_less != predicate.is_greater(),
            _ => return None,
        };
        return (is_less || b.most < a.least).then(|| Type::int(1).constant(outcome));
    }
    let name = operation(value).filter(|name| name.ends_with("min") || name.ends_with("max"))?;
    let (is_ordered, is_less) = (is_natural || name.starts_with('s'), a.most <= b.least);
    (is_ordered && (is_less || b.most <= a.least))
        .then(|| value.operand((is_less != name.ends_with("min")).into()))
}

fn narrower(module: &Module, builder: &Builder, plan: &Plan) -> Option<Value> {
    use Opcode::*;
    let (&Plan { value, result, ref operands }, opcode) = (plan, plan.value.opcode()?);
    let all = operands.iter().copied().reduce(Interval::hull)?;
    let is_wide = value.operands().iter().any(|operand| operand.ty() == Type::int(64));
    let (low, name) = (|index| low(builder, value.operand(index)), operation(value));
    if opcode == ICmp {
        // Sign extension keeps both orders, and zero extension the unsigned one.
        let fits = all.fits_signed() || all.fits_unsigned() && !value.int_predicate().is_signed();
        return (is_wide && fits).then(|| builder.icmp(value.int_predicate(), low(0), low(1)));
    }
    if opcode == Mul && is_wide && !result.fits() && all.fits() {
        // One instruction makes the 64-bit product of two words.
        let [a, b] = [0, 1].map(|index| builder.resize_as(!all.fits_unsigned(), low(index), 64));
        return Some(builder.mul(a, b));
    } else if !is_wide || !result.fits() {
        return None;
    } else if matches!(opcode, UiToFp | SiToFp) {
        let fits = result.least >= 0 || opcode == SiToFp;
        return fits.then(|| {
            builder.cast(if result.least >= 0 { UiToFp } else { SiToFp }, low(0), value.ty())
        });
    } else if value.ty() != Type::int(64) {
        return None;
    }
    let is_short_shift = || operands[1].least >= 0 && operands[1].most < 32;
    let narrow = match opcode {
        Shl if !is_short_shift() => return None,
        Add | Sub | Mul | Shl | Or if opcode != Or || value.is_sum() => {
            let narrow = builder.binary(if opcode == Or { Add } else { opcode }, low(0), low(1));
            let all = all.hull(result);
            narrow.promise_no_wrap(all.fits_signed(), all.fits_unsigned());
            narrow
        }
        And | Or | Xor => builder.binary(opcode, low(0), low(1)),
        Select => builder.select(value.operand(0), low(1), low(2)),
        LShr if operands[0].fits_unsigned() && is_short_shift() => {
            builder.binary(LShr, low(0), low(1))
        }
        AShr if operands[0].fits_signed() && is_short_shift() => {
            builder.binary(AShr, low(0), low(1))
        }
        UDiv | URem if all.fits_unsigned() => builder.binary(opcode, low(0), low(1)),
        SDiv | SRem if all.fits_signed() && operands[1].least >= 0 => {
            builder.binary(opcode, low(0), low(1))
        }
        Call => {
            let (name, word) = (name?, Type::int(32));
            let fits = match &*name {
                "smin" | "smax" => all.fits_signed(),
                "umin" | "umax" | "usub" => all.fits(),
                _ => false,
            };
            let suffix = if name == "usub" { ".sat" } else { "" };
            let function = fits.then(|| {
                module.declare(
                    &format!("llvm.{name}{suffix}.i32"),
                    Type::function(word, &[word, word]),
                )
            })?;
            builder.call(function, &[low(0), low(1)])
        }
        _ => return None,
    };
    Some(extended(builder, narrow, result))
}

fn extended(builder: &Builder, narrow: Value, interval: Interval) -> Value {
    builder.resize_as(interval.fits_signed(), narrow, 64)
}

/// Its low 32 bits.
fn low(builder: &Builder, value: Value) -> Value {
    match value.opcode().filter(|_| value.kind() == ValueKind::Instruction) {
        Some(opcode @ (Opcode::ZExt | Opcode::SExt)) => {
            builder.resize_as(opcode == Opcode::SExt, value.operand(0), 32)
        }
        _ => builder.resize(value, 32),
    }
}
