//! In a fast path, shortens the division of an index by a variable. ptxas's own sequence has to allow for a divisor
//! of 0, and for any dividend, which takes a second correction.
//!
//! ```text
//! %q = udiv i32 %i, %n                      %guess = mul.hi %i, (about 2^32 / %n)
//!                                           %q = %guess + (%i - %guess * %n >= %n)
//!
//! %r = urem i32 %x, %n   ; %x < 2 * %n      %r = umin(%x, %x - %n)
//! ```

use super::{
    intervals::Intervals, launch_test::Guard, polynomial::Polynomial,
    symbolic_ranges::SymbolicRanges,
};
use crate::{
    llvm::{Builder, IntPredicate::*, Opcode, Type, Value},
    nvptx::launch::Launches,
};

/// 2³² over the divisor, too low by a factor of about 2⁻²¹ at most. The addition multiplies by 2³², and takes off two
/// units in the last place, as ptxas does.
const ESTIMATE: &str = "{ .reg .b32 r; cvt.rp.f32.u32 r, ${1}; rcp.approx.ftz.f32 r, r; \
    add.u32 r, r, 0x0ffffffe; cvt.rzi.u32.f32 ${0}, r; }";

/// Returns whether it changed anything.
pub fn shorten(kernel: Value, launches: &Launches) -> bool {
    let mut divisions = kernel.instructions();
    divisions.retain(|each| {
        matches!(each.opcode(), Some(Opcode::UDiv | Opcode::URem))
            && each.ty() == Type::int(32)
            && !each.operand(1).is_constant()
    });
    if divisions.is_empty() {
        return false;
    }
    let intervals = Intervals::of(kernel, launches);
    let guard = Guard::of(&intervals.flow);
    // One that comes before a loop takes little of the time.
    let loops = intervals.flow.loops();
    divisions.retain(|each| {
        intervals.flow.contains(each.block())
            && (loops.is_empty() || loops.iter().any(|home| home.defines(*each)))
    });
    let goes_once_at_most = |division: &Value| {
        let guard = guard
            .as_ref()
            .filter(|guard| intervals.flow.dominates(guard.test.onward, division.block()));
        let limits = guard.map_or(&[][..], |guard| &guard.limits);
        let mut ranges = SymbolicRanges::new(&intervals, division.block(), limits);
        let [dividend, divisor] = [0, 1].map(|index| ranges.unsigned(division.operand(index), 8));
        dividend.zip(divisor).is_some_and(|(dividend, divisor)| {
            let twice = &divisor.least + &divisor.least;
            ranges.is_natural(&(&(&twice - &dividend.most) - &Polynomial::constant(1)))
        })
    };
    let plan = |division: Value| {
        let is_small = goes_once_at_most(&division);
        let is_natural = intervals.at(division.operand(0), division.block()).least >= 0;
        (is_small || is_natural).then_some((division, is_small))
    };
    let divisions = Vec::from_iter(divisions.into_iter().filter_map(plan));
    for &(division, is_small) in &divisions {
        let (builder, dividend, divisor) =
            (Builder::before(division), division.operand(0), division.operand(1));
        let guess =
            if is_small { division.ty().zero() } else { guess(&builder, dividend, divisor) };
        let rest = builder.sub(dividend, builder.mul(guess, divisor));
        division.replace_with(match division.is(Opcode::UDiv) {
            true => builder.add(guess, builder.resize(builder.icmp(Uge, rest, divisor), 32)),
            false => builder.pick(Ult, rest, builder.sub(rest, divisor)),
        });
    }
    !divisions.is_empty()
}

/// The quotient of a dividend below 2³¹, or one less.
fn guess(builder: &Builder, dividend: Value, divisor: Value) -> Value {
    let word = Type::int(32);
    let estimate = builder.pure_asm(ESTIMATE, "=r,r", word, &[divisor]);
    // After a step of Newton's it is too low by less than 2, unless the divisor is above any dividend.
    let error = builder.mul(builder.neg(divisor), estimate);
    let inverse =
        builder.pure_asm("mad.hi.u32 ${0}, ${1}, ${2}, ${1};", "=r,r,r", word, &[estimate, error]);
    builder.pure_asm("mul.hi.u32 ${0}, ${1}, ${2};", "=r,r,r", word, &[inverse, dividend])
}
