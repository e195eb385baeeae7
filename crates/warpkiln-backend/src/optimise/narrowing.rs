//! Computes in 32 bits what is known to fit them, and folds the comparisons that intervals decide. A GPU needs two
//! instructions to add or compare 64 bits, four to multiply them, and a hundred to divide.
//!
//! ```text
//! %i = zext i32 %tid to i64                 %j.low = mul nuw nsw i32 %tid, 3
//! %j = mul i64 %i, 3                        %j = sext i32 %j.low to i64
//! %c = icmp ult i64 %j, 4096                true
//! %d = icmp ult i64 %j, 100                 %d = icmp ult i32 %j.low, 100
//! ```

use super::intervals::{Interval, Intervals, operation};
use crate::{
    llvm::{Builder, IntPredicate::*, Module, Opcode, Type, Value, ValueKind},
    nvptx::launch::Launches,
};
use std::collections::HashMap;

/// An instruction, with its interval and those of its operands.
struct Plan {
    value: Value,
    result: Interval,
    operands: Vec<Interval>,
}

/// Returns whether it changed anything.
pub fn apply(module: &Module, function: Value, launches: &Launches) -> bool {
    let intervals = Intervals::of(function, launches);
    let plan = |value: Value| {
        let at = |each: Value| intervals.at(each, value.block());
        let operands = Vec::from_iter(value.operands().into_iter().filter(|each| each.ty().is_word()).map(at));
        let result = if value.ty().is_word() { at(value) } else { *operands.first()? };
        Some(Plan { value, result, operands })
    };
    let plans = Vec::from_iter(intervals.flow.blocks.iter().flat_map(|block| block.instructions()).filter_map(plan));
    let (mut has_changed, mut phis) = (false, Vec::new());
    for plan in &plans {
        let Plan { value, result, .. } = *plan;
        let replacement = if value.is(Opcode::Phi) && value.ty().bits() == 64 && result.fits() {
            let narrow = Builder::before(value).phi(Type::int(32));
            let next = value.block().instructions().into_iter().find(|each| !each.is(Opcode::Phi));
            phis.push((value, narrow));
            Some(extended(&Builder::before(next.expect("a terminator")), narrow, result))
        } else if value.is(Opcode::Phi) {
            None
        } else {
            simpler(module, &Builder::before(value), plan)
        };
        has_changed |= replacement.inspect(|&replacement| value.replace_uses_with(replacement)).is_some();
    }
    for (wide, narrow) in phis {
        // Two edges from one block must bring the same value.
        let mut made = HashMap::new();
        for (value, from) in wide.incoming() {
            let low = *made.entry(from).or_insert_with(|| low(&Builder::before(from.terminator()), value));
            narrow.add_incoming(low, from);
        }
    }
    has_changed
}

fn simpler(module: &Module, builder: &Builder, plan: &Plan) -> Option<Value> {
    use Opcode::*;
    let (&Plan { value, result, ref operands }, opcode) = (plan, plan.value.opcode()?);
    let all = operands.iter().copied().reduce(Interval::hull)?;
    let is_wide = value.operands().iter().any(|operand| operand.ty() == Type::int(64));
    let low = |index| low(builder, value.operand(index));
    if opcode == ICmp {
        let (predicate, [a, b]) = (value.int_predicate(), operands[..].try_into().ok()?);
        let [a, b]: [Interval; 2] = [a, b];
        let is_apart = a.most < b.least || b.most < a.least;
        if is_apart && matches!(predicate, Eq | Ne) {
            return Some(Type::int(1).constant(predicate == Ne));
        } else if is_apart && (all.least >= 0 || predicate.is_signed()) {
            return Some(Type::int(1).constant((a.most < b.least) != predicate.is_greater()));
        }
        // Sign extension keeps both orders, and zero extension the unsigned one.
        let fits = all.fits_signed() || all.fits_unsigned() && !predicate.is_signed();
        return (is_wide && fits).then(|| builder.icmp(predicate, low(0), low(1)));
    }
    let name = operation(value);
    if let (Some(name @ ("umin" | "umax" | "smin" | "smax")), &[a, b]) = (name.as_deref(), &operands[..])
        && (all.least >= 0 || name.starts_with('s'))
        && (a.most <= b.least || b.most <= a.least)
    {
        return Some(value.operand(((a.most <= b.least) != name.ends_with("min")).into()));
    }
    if opcode == Mul && is_wide && !result.fits() && all.fits() {
        // One instruction makes the 64-bit product of two words.
        let [a, b] = [0, 1].map(|index| builder.resize_as(!all.fits_unsigned(), low(index), 64));
        return Some(builder.mul(a, b));
    } else if !is_wide || !result.fits() {
        return None;
    } else if matches!(opcode, UiToFp | SiToFp) {
        let fits = result.least >= 0 || opcode == SiToFp;
        return fits.then(|| builder.cast(if result.least >= 0 { UiToFp } else { SiToFp }, low(0), value.ty()));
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
        LShr if operands[0].fits_unsigned() && is_short_shift() => builder.binary(LShr, low(0), low(1)),
        AShr if operands[0].fits_signed() && is_short_shift() => builder.binary(AShr, low(0), low(1)),
        UDiv | URem if all.fits_unsigned() => builder.binary(opcode, low(0), low(1)),
        SDiv | SRem if all.fits_signed() && operands[1].least >= 0 => builder.binary(opcode, low(0), low(1)),
        Call => {
            let (name, word) = (name?, Type::int(32));
            let fits = match &*name {
                "smin" | "smax" => all.fits_signed(),
                "umin" | "umax" | "usub" => all.fits(),
                _ => false,
            };
            let suffix = if name == "usub" { ".sat" } else { "" };
            let function = fits.then(|| module.declare(&format!("llvm.{name}{suffix}.i32"), Type::function(word, &[word, word])))?;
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
        Some(opcode @ (Opcode::ZExt | Opcode::SExt)) => builder.resize_as(opcode == Opcode::SExt, value.operand(0), 32),
        _ => builder.resize(value, 32),
    }
}
