//! Builds code that works out, before a loop, all the values that an index will take in it.
//!
//! The arithmetic wraps as the loop's own does, so a subtraction may pass below zero on the way to an
//! index. Whatever could make a span wrong is tested when the kernel runs.

use super::{
    checks::{Comparison, Test, split_offset},
    rounds::{Counting, Rounds, ascending},
};
use crate::{
    flow::{Flow, Loop},
    llvm::{Builder, IntPredicate, IntPredicate::*, Module, Opcode, Type, Value},
};
use std::collections::HashMap;

/// If `is_right`, the value is `first` plus something from 0 to `extent`.
#[derive(Clone, Copy)]
struct Span {
    first: Value,
    extent: Value,
    is_right: Value,
}

pub struct Spans<'a> {
    module: &'a Module,
    flow: &'a Flow,
    loops: &'a [Loop],
    outer: &'a Loop,
    builder: &'a Builder,
    known: HashMap<Value, Option<Span>>,
}

impl<'a> Spans<'a> {
    /// `builder` is at the end of the block before `outer`. Loops have one latch each.
    pub fn new(
        module: &'a Module,
        flow: &'a Flow,
        loops: &'a [Loop],
        outer: &'a Loop,
        builder: &'a Builder,
    ) -> Self {
        Self { module, flow, loops, outer, builder, known: HashMap::new() }
    }

    /// Those of the comparisons that can be tested before the loop, and tests that all pass only if those
    /// hold in every round. Indices at constant distances share one test.
    pub fn verdicts(&mut self, comparisons: Vec<Comparison>) -> (Vec<Comparison>, Vec<Value>) {
        let mut rest: Vec<_> = comparisons
            .into_iter()
            .filter_map(|each| each.against(|side| !self.outer.defines(side)))
            .collect();
        let key = |each: &Comparison| (split_offset(each.left).0, each.predicate, each.right);
        let (mut covered, mut verdicts) = (Vec::new(), Vec::new());
        while let Some(own @ (base, predicate, right)) = rest.first().map(key) {
            let kin: Vec<_> = rest.extract_if(.., |each| key(each) == own).collect();
            let offsets = kin.iter().map(|each| split_offset(each.left).1);
            let (lowest, highest) =
                offsets.fold((i64::MAX, i64::MIN), |(low, high), at| (low.min(at), high.max(at)));
            let [first, extent] =
                [lowest as u64, highest.abs_diff(lowest)].map(|number| base.ty().constant(number));
            let offsets = Span { first, extent, is_right: Type::int(1).all_ones() };
            if let Some(verdict) = self
                .of(base)
                .and_then(|span| self.always(self.sum(span, offsets), predicate, right))
            {
                covered.extend(kin);
                verdicts.push(verdict);
            }
        }
        (covered, verdicts)
    }

    fn always(&self, span: Span, predicate: IntPredicate, right: Value) -> Option<Value> {
        let builder = self.builder;
        let holds = match predicate {
            Eq | Other => return None,
            Ne => builder.icmp(Ugt, builder.sub(right, span.first), span.extent),
            _ => {
                let lowest = if predicate.is_greater() {
                    builder.add(span.first, span.extent)
                } else {
                    span.first
                };
                let [lowest, limit] =
                    [lowest, right].map(|side| ascending(builder, side, predicate));
                let below = if predicate.is_strict() { Ult } else { Ule };
                builder.and(
                    builder.icmp(below, lowest, limit),
                    builder.icmp(below, span.extent, builder.sub(limit, lowest)),
                )
            }
        };
        Some(builder.freeze(builder.and(span.is_right, holds)))
    }

    fn of(&mut self, value: Value) -> Option<Span> {
        if !value.ty().is_word() {
            return None;
        } else if !self.outer.defines(value) {
            return Some(Span {
                first: value,
                extent: value.ty().zero(),
                is_right: Type::int(1).all_ones(),
            });
        } else if let Some(&known) = self.known.get(&value) {
            return known;
        }
        self.known.insert(value, None);
        let span = self.work_out(value);
        self.known.insert(value, span);
        span
    }

    fn work_out(&mut self, value: Value) -> Option<Span> {
        let (builder, bits, operands) = (self.builder, value.ty().bits(), value.operands());
        let amount = || operands[1].as_u64().filter(|&amount| amount < bits.into());
        Some(match value.opcode()? {
            _ if value.is_sum() => {
                let (a, b) = (self.of(operands[0])?, self.of(operands[1])?);
                self.sum(a, b)
            }
            Opcode::Sub => {
                let (a, b) = (self.of(operands[0])?, self.of(operands[1])?);
                self.sum(a, self.negated(b))
            }
            Opcode::Xor if operands[1] == value.ty().all_ones() => {
                let (a, b) = (self.of(operands[1])?, self.of(operands[0])?);
                self.sum(a, self.negated(b))
            }
            Opcode::Mul => {
                let fixed = operands.iter().rposition(|&factor| !self.outer.defines(factor))?;
                let span = self.of(operands[1 - fixed])?;
                self.scaled(span, operands[fixed])
            }
            Opcode::Shl => {
                let span = self.of(operands[0])?;
                self.scaled(span, value.ty().constant(1u64 << amount()?))
            }
            Opcode::LShr => {
                let (amount, span) = (amount()? as u32, self.of(operands[0])?);
                self.ordered(span, Ule, |end| builder.lshr(end, amount))
            }
            opcode @ (Opcode::ZExt | Opcode::SExt) => {
                let (span, order) =
                    (self.of(operands[0])?, if opcode == Opcode::SExt { Sle } else { Ule });
                self.ordered(span, order, |end| builder.cast(opcode, end, value.ty()))
            }
            Opcode::Trunc => {
                let span = self.of(operands[0])?;
                self.resized(span, bits)
            }
            Opcode::Phi => {
                let home = self.loops.iter().find(|home| home.header == value.block())?;
                let (start, step) = self.counter(home, value)?;
                let (start, rounds) = (self.of(start)?, self.resized(self.rounds(home)?, bits));
                self.sum(start, self.scaled(rounds, step))
            }
            _ => return None,
        })
    }

    fn counter(&self, home: &Loop, value: Value) -> Option<(Value, Value)> {
        home.counter(value).filter(|&(_, step)| !self.outer.defines(step))
    }

    /// The numbers of a loop's rounds, from 0. Any test that every round must pass limits them.
    fn rounds(&self, home: &Loop) -> Option<Span> {
        let [latch] = home.latches[..] else { return None };
        let passed = self.flow.dominators(latch).take_while(|&block| home.contains(block));
        // A bounds check is a way out too, but one that is never meant to be taken.
        let exits = passed.filter(|&block| Test::check_at_end_of(block).is_none());
        let mut tests =
            exits.filter_map(|block| Test::at_end_of(block, |next| !home.contains(next)));
        let counting =
            Counting { module: self.module, builder: self.builder, home, outer: self.outer };
        let Rounds { repeats, is_right } =
            tests.find_map(|test| counting.until_failure_of(test))?;
        Some(Span { first: repeats.ty().zero(), extent: repeats, is_right })
    }

    fn sum(&self, a: Span, b: Span) -> Span {
        let builder = self.builder;
        let extent = builder.add(a.extent, b.extent);
        let is_right =
            builder.and(builder.and(a.is_right, b.is_right), builder.icmp(Uge, extent, a.extent));
        Span { first: builder.add(a.first, b.first), extent, is_right }
    }

    fn negated(&self, span: Span) -> Span {
        Span { first: self.builder.neg(self.builder.add(span.first, span.extent)), ..span }
    }

    fn scaled(&self, span: Span, factor: Value) -> Span {
        let (builder, ty) = (self.builder, factor.ty());
        let (span, factor) = match factor.as_i64() {
            Some(..0) => (self.negated(span), builder.neg(factor)),
            _ => (span, factor),
        };
        let signature = Type::function(Type::structure(&[ty, Type::int(1)]), &[ty, ty]);
        let multiply = self.module.declare(&format!("llvm.umul.with.overflow.{ty}"), signature);
        let product = builder.unpack(builder.call(multiply, &[span.extent, factor]));
        let is_right = builder.and(span.is_right, builder.not(product[1]));
        Span { first: builder.mul(span.first, factor), extent: product[0], is_right }
    }

    /// Through a function that keeps that order, which the span must not wrap around.
    fn ordered(&self, span: Span, order: IntPredicate, map: impl Fn(Value) -> Value) -> Span {
        let (builder, last) = (self.builder, self.builder.add(span.first, span.extent));
        let is_right = builder.and(span.is_right, builder.icmp(order, span.first, last));
        Span { first: map(span.first), extent: builder.sub(map(last), map(span.first)), is_right }
    }

    /// It may grow wider only if it starts at 0.
    fn resized(&self, span: Span, bits: u32) -> Span {
        let (builder, extent) = (self.builder, self.builder.resize(span.extent, bits));
        let fits = builder.icmp(Eq, builder.resize(extent, span.extent.ty().bits()), span.extent);
        Span {
            first: builder.resize(span.first, bits),
            extent,
            is_right: builder.and(span.is_right, fits),
        }
    }
}
