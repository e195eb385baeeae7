//! Builds code that works out, before a loop, its trip count.

use super::checks::{Comparison, Test, split_offset};
use crate::{
    analysis::control_flow::Loop,
    llvm::{
        Builder,
        IntPredicate::{self, *},
        Module, Opcode, Type, Value,
    },
};

#[derive(Clone, Copy)]
pub struct TripCount {
    /// How often the test passes before it first fails.
    pub repeats: Value,
    pub is_right: Value,
}

/// Counts the iterations of `home` before `outer`, which is that loop or one around it.
pub struct TripCounter<'a> {
    pub module: &'a Module,
    pub builder: &'a Builder,
    pub home: &'a Loop,
    pub outer: &'a Loop,
}

impl TripCounter<'_> {
    /// For a test that each iteration makes once.
    pub fn until_failure_of(&self, test: Test) -> Option<TripCount> {
        self.of_pointer(test)
            .or_else(|| test.comparisons().into_iter().find_map(|part| self.of_integer(part)))
    }

    fn of_integer(&self, comparison: Comparison) -> Option<TripCount> {
        let Comparison { left, predicate, right, .. } =
            comparison.against(|side| !self.outer.defines(side))?;
        let (counter, offset) = split_offset(left);
        let (start, step) =
            self.home.counter(counter).filter(|&(start, _)| !self.outer.defines(start))?;
        // Another step would take a division, and is mostly that of a grid-stride loop with one iteration.
        self.between(
            self.builder.add(start, left.ty().constant(offset as u64)),
            step.as_i64()?,
            predicate,
            right,
        )
    }

    /// As a slice's iterator leaves it.
    fn of_pointer(&self, test: Test) -> Option<TripCount> {
        let comparison = Some(test.condition).filter(|condition| condition.is(Opcode::ICmp))?;
        let [a, b] = comparison.operands()[..] else { return None };
        let (next, end) = if self.outer.defines(a) { (a, b) } else { (b, a) };
        let [pointer, step] = next.is(Opcode::Gep).then(|| next.operands())?[..] else {
            return None;
        };
        let (start, carried) = self.home.carried(pointer)?;
        let ends_at_equality = comparison.int_predicate() == if test.passes_if { Ne } else { Eq };
        if carried != next
            || !ends_at_equality
            || self.outer.defines(start)
            || self.outer.defines(end)
        {
            return None;
        }
        let step = step.as_i64()?.checked_mul(self.module.size_of(next.element_type()) as i64)?;
        if let Some(length) = self.elements_between(start, end, step) {
            let (builder, ty) = (self.builder, length.ty());
            let repeats = builder.sub(builder.freeze(length), ty.constant(1u32));
            let is_right = builder.icmp(Ult, repeats, ty.constant((i64::MAX / step) as u64));
            return Some(TripCount { repeats, is_right });
        }
        let [start, end] =
            [start, end].map(|side| self.builder.cast(Opcode::PtrToInt, side, Type::int(64)));
        let distance = self.builder.sub(end, start);
        self.between(distance.ty().constant(step as u64), step, Ne, distance)
    }

    /// The slice's length, if the pointers were made from that. It saves dividing their distance.
    fn elements_between(&self, start: Value, end: Value, size: i64) -> Option<Value> {
        let parts = |pointer: Value| {
            let [base, index] = pointer.is(Opcode::Gep).then(|| pointer.operands())?[..] else {
                return None;
            };
            let (index, factor) =
                match (index.opcode(), index.operands().get(1).and_then(|by| by.as_i64())) {
                    (Some(Opcode::Mul), Some(factor)) => (index.operand(0), factor),
                    (Some(Opcode::Shl), Some(bits @ 0..32)) => (index.operand(0), 1 << bits),
                    _ => (index, 1),
                };
            let own = self.module.size_of(pointer.element_type()) as i64;
            let whole = if own == size { Some(pointer.operand(1)) } else { None };
            let index = whole.or((factor.checked_mul(own) == Some(size)).then_some(index))?;
            (size > 0 && index.ty() == Type::int(64)).then_some((base, index))
        };
        let (base, last) = parts(end)?;
        if base == start {
            return Some(last);
        }
        parts(start).filter(|own| own.0 == base).map(|(_, first)| self.builder.sub(last, first))
    }

    fn between(
        &self,
        first: Value,
        step: i64,
        predicate: IntPredicate,
        end: Value,
    ) -> Option<TripCount> {
        let (builder, ty) = (self.builder, first.ty());
        let [first, end] = [first, end].map(|side| builder.freeze(side));
        let stride = ty.constant(step.unsigned_abs());
        let (repeats, is_right) = match predicate {
            _ if step == 0 => return None,
            Ne => {
                let distance =
                    if step > 0 { builder.sub(end, first) } else { builder.sub(first, end) };
                let left_over = builder.binary(Opcode::URem, distance, stride);
                (
                    builder.binary(Opcode::UDiv, distance, stride),
                    builder.icmp(Eq, left_over, ty.zero()),
                )
            }
            Eq | Other => return None,
            _ if predicate.is_greater() != (step < 0) => return None,
            _ => {
                let [first, end] = [first, end].map(|side| ascending(builder, side, predicate));
                let last = builder.sub(end, ty.constant(predicate.is_strict()));
                let steps = builder.binary(Opcode::UDiv, builder.sub(last, first), stride);
                let goes_round =
                    builder.icmp(if predicate.is_strict() { Ult } else { Ule }, first, end);
                let repeats =
                    builder.select(goes_round, builder.add(steps, ty.constant(1u32)), ty.zero());
                // Else the counter could jump over the end and wrap.
                (repeats, builder.icmp(Ule, end, builder.not(stride)))
            }
        };
        Some(TripCount { repeats, is_right })
    }
}

/// Maps both sides of a comparison so that it becomes an unsigned "less".
pub fn ascending(builder: &Builder, side: Value, predicate: IntPredicate) -> Value {
    let side = if predicate.is_signed() { builder.xor(side, side.ty().signed_min()) } else { side };
    if predicate.is_greater() { builder.not(side) } else { side }
}
