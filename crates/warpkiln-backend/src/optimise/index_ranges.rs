//! Builds code that works out, before a loop, all the values that an index will take in it.
//!
//! The arithmetic wraps as the loop's own does, so a subtraction may pass below zero on the way to an
//! index. Whatever could make a range wrong is tested when the kernel runs.

use super::{
    checks::{Comparison, Test, split_offset},
    trip_counts::{TripCount, TripCounter, ascending},
};
use crate::{
    analysis::control_flow::{Flow, Loop},
    llvm::{
        Builder,
        IntPredicate::{self, *},
        Module, Opcode, Space, Type, Value,
    },
};
use std::collections::HashMap;

/// If `is_right`, the value is `first` plus something from 0 to `extent`.
#[derive(Clone, Copy)]
struct IndexRange {
    first: Value,
    extent: Value,
    is_right: Value,
}

pub struct IndexRanges<'a> {
    module: &'a Module,
    flow: &'a Flow,
    loops: &'a [Loop],
    outer: &'a Loop,
    builder: &'a Builder,
    known: HashMap<Value, Option<IndexRange>>,
}

impl<'a> IndexRanges<'a> {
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
    /// hold in every iteration. Indices at constant distances share one test.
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
            let offsets = IndexRange { first, extent, is_right: Type::int(1).all_ones() };
            if let Some(verdict) = self
                .of(base)
                .and_then(|range| self.always(self.sum(range, offsets), predicate, right))
            {
                covered.extend(kin);
                verdicts.push(verdict);
            }
        }
        (covered, verdicts)
    }

    fn always(&self, range: IndexRange, predicate: IntPredicate, right: Value) -> Option<Value> {
        let builder = self.builder;
        let holds = match predicate {
            Eq | Other => return None,
            Ne => builder.icmp(Ugt, builder.sub(right, range.first), range.extent),
            _ => {
                let lowest = if predicate.is_greater() {
                    builder.add(range.first, range.extent)
                } else {
                    range.first
                };
                let [lowest, limit] =
                    [lowest, right].map(|side| ascending(builder, side, predicate));
                let below = if predicate.is_strict() { Ult } else { Ule };
                builder.and(
                    builder.icmp(below, lowest, limit),
                    builder.icmp(below, range.extent, builder.sub(limit, lowest)),
                )
            }
        };
        Some(builder.freeze(builder.and(range.is_right, holds)))
    }

    fn of(&mut self, value: Value) -> Option<IndexRange> {
        let is_pointer = value.ty().space() == Some(Space::Generic);
        if !value.ty().is_word() && !is_pointer {
            return None;
        } else if !self.outer.defines(value) {
            let first = if is_pointer {
                self.builder.cast(Opcode::PtrToInt, value, Type::int(64))
            } else {
                value
            };
            return Some(IndexRange {
                first,
                extent: first.ty().zero(),
                is_right: Type::int(1).all_ones(),
            });
        } else if let Some(&known) = self.known.get(&value) {
            return known;
        }
        self.known.insert(value, None);
        let range = if is_pointer { self.address(value) } else { self.work_out(value) };
        self.known.insert(value, range);
        range
    }

    fn work_out(&mut self, value: Value) -> Option<IndexRange> {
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
                let range = self.of(operands[1 - fixed])?;
                self.scaled(range, operands[fixed])
            }
            Opcode::Shl => {
                let range = self.of(operands[0])?;
                self.scaled(range, value.ty().constant(1u64 << amount()?))
            }
            Opcode::LShr => {
                let (amount, range) = (amount()? as u32, self.of(operands[0])?);
                self.ordered(range, Ule, |end| builder.lshr(end, amount))
            }
            opcode @ (Opcode::ZExt | Opcode::SExt) => {
                let (range, order) =
                    (self.of(operands[0])?, if opcode == Opcode::SExt { Sle } else { Ule });
                self.ordered(range, order, |end| builder.cast(opcode, end, value.ty()))
            }
            Opcode::PtrToInt if bits == 64 => self.of(operands[0])?,
            Opcode::Trunc => {
                let range = self.of(operands[0])?;
                self.resized(range, bits)
            }
            Opcode::Phi => {
                let home = self.loops.iter().find(|home| home.header == value.block())?;
                let (start, step) = self.counter(home, value)?;
                let (start, iterations) =
                    (self.of(start)?, self.resized(self.iterations(home)?, bits));
                self.sum(start, self.scaled(iterations, step))
            }
            _ => return None,
        })
    }

    /// A slice's iterator finds what is left from its pointers.
    fn address(&mut self, pointer: Value) -> Option<IndexRange> {
        let home = self.loops.iter().find(|home| home.header == pointer.block());
        let carried = home.and_then(|home| home.carried(pointer));
        let step = carried.map_or(pointer, |(_, next)| next);
        let [base, index] = step.is(Opcode::Gep).then(|| step.operands())?[..] else { return None };
        if index.ty() != Type::int(64) {
            return None;
        }
        let size = index.ty().constant(self.module.size_of(step.element_type()));
        let (base, offsets) = match carried {
            None => (self.of(base)?, self.of(index).map(|range| self.scaled(range, size))?),
            Some((start, _)) if base == pointer && !self.outer.defines(index) => {
                let iterations = self.resized(self.iterations(home?)?, 64);
                (self.of(start)?, self.scaled(iterations, self.builder.mul(index, size)))
            }
            Some(_) => return None,
        };
        Some(self.sum(base, offsets))
    }

    fn counter(&self, home: &Loop, value: Value) -> Option<(Value, Value)> {
        home.counter(value).filter(|&(_, step)| !self.outer.defines(step))
    }

    /// The numbers of a loop's iterations, from 0. Any test that every iteration must pass limits them.
    fn iterations(&self, home: &Loop) -> Option<IndexRange> {
        let [latch] = home.latches[..] else { return None };
        let passed = self.flow.dominators(latch).take_while(|&block| home.contains(block));
        // A bounds check is a way out too, but one that is never meant to be taken.
        let exits = passed.filter(|&block| Test::check_at_end_of(block).is_none());
        let mut tests =
            exits.filter_map(|block| Test::at_end_of(block, |next| !home.contains(next)));
        let counting =
            TripCounter { module: self.module, builder: self.builder, home, outer: self.outer };
        let TripCount { repeats, is_right } =
            tests.find_map(|test| counting.until_failure_of(test))?;
        Some(IndexRange { first: repeats.ty().zero(), extent: repeats, is_right })
    }

    fn sum(&self, a: IndexRange, b: IndexRange) -> IndexRange {
        let builder = self.builder;
        let extent = builder.add(a.extent, b.extent);
        let is_right =
            builder.and(builder.and(a.is_right, b.is_right), builder.icmp(Uge, extent, a.extent));
        IndexRange { first: builder.add(a.first, b.first), extent, is_right }
    }

    fn negated(&self, range: IndexRange) -> IndexRange {
        IndexRange { first: self.builder.neg(self.builder.add(range.first, range.extent)), ..range }
    }

    fn scaled(&self, range: IndexRange, factor: Value) -> IndexRange {
        let (builder, ty) = (self.builder, factor.ty());
        let (range, factor) = match factor.as_i64() {
            Some(..0) => (self.negated(range), builder.neg(factor)),
            _ => (range, factor),
        };
        let signature = Type::function(Type::structure(&[ty, Type::int(1)]), &[ty, ty]);
        let multiply = self.module.declare(&format!("llvm.umul.with.overflow.{ty}"), signature);
        let product = builder.unpack(builder.call(multiply, &[range.extent, factor]));
        let is_right = builder.and(range.is_right, builder.not(product[1]));
        IndexRange { first: builder.mul(range.first, factor), extent: product[0], is_right }
    }

    /// Through a function that keeps that order, which the range must not wrap around.
    fn ordered(
        &self,
        range: IndexRange,
        order: IntPredicate,
        map: impl Fn(Value) -> Value,
    ) -> IndexRange {
        let (builder, last) = (self.builder, self.builder.add(range.first, range.extent));
        let is_right = builder.and(range.is_right, builder.icmp(order, range.first, last));
        IndexRange {
            first: map(range.first),
            extent: builder.sub(map(last), map(range.first)),
            is_right,
        }
    }

    /// It may grow wider only if it starts at 0.
    fn resized(&self, range: IndexRange, bits: u32) -> IndexRange {
        let (builder, extent) = (self.builder, self.builder.resize(range.extent, bits));
        let fits = builder.icmp(Eq, builder.resize(extent, range.extent.ty().bits()), range.extent);
        IndexRange {
            first: builder.resize(range.first, bits),
            extent,
            is_right: builder.and(range.is_right, fits),
        }
    }
}
