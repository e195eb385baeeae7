//! Symbolic range analysis: bounds on an index that are polynomials in other values.
//!
//! ```text
//! min(y + 1, height - 1) * width + x % width     lies in     0 ..= height * width - 1
//! ```
//!
//! A comparison then has *conditions*: polynomials such that it holds if none is negative. They are meant to be
//! nearly exact, since a thread for which one is negative has to restart.

use super::{
    checks::{Comparison, Term, Test, split_offset},
    fast_path::is_uniform,
    intervals::{Intervals, operation},
    polynomial::Polynomial,
};
use crate::llvm::{
    Block, Builder,
    IntPredicate::{self, *},
    Opcode, Type, Value, ValueKind,
};
use std::collections::HashMap;

const DEEPEST: u32 = 12;
/// A constant from here on is one of the limits of `speculation.rs`, and no length.
const LARGE: u64 = 1 << 29;

/// Some number between the two has the value's bits as its low ones.
#[derive(Clone)]
pub struct Range {
    pub least: Polynomial,
    pub most: Polynomial,
    /// It reads a value of unknown sign as unsigned, which is right but useless if that was meant as negative.
    is_doubtful: bool,
}

impl Range {
    fn new(least: Polynomial, most: Polynomial) -> Self {
        Self { least, most, is_doubtful: false }
    }

    fn exactly(value: Polynomial) -> Self {
        Self::new(value.clone(), value)
    }
}

pub struct SymbolicRanges<'a> {
    intervals: &'a Intervals<'a>,
    block: Block,
    /// In each pair the first is below the second, which is the same for all threads.
    limits: &'a [(Value, Value)],
    /// What each variable stands for, read as unsigned, with its least and its most.
    variables: Vec<(Value, (i128, i128))>,
    known: HashMap<Value, Option<Range>>,
    /// None of them is negative.
    assumed: Vec<Polynomial>,
}

impl<'a> SymbolicRanges<'a> {
    /// For the values as they are at the end of `block`.
    pub fn new(intervals: &'a Intervals<'a>, block: Block, limits: &'a [(Value, Value)]) -> Self {
        Self {
            intervals,
            block,
            limits,
            variables: Vec::new(),
            known: HashMap::new(),
            assumed: Vec::new(),
        }
    }

    /// Those that are not always met. [`Self::test`] can compute each.
    pub fn conditions(&mut self, comparison: Comparison) -> Option<Vec<Polynomial>> {
        let (lower, is_strict, higher) = ordered(comparison)?;
        let (lower, higher) = (self.of(lower, DEEPEST)?, self.unsigned(higher, DEEPEST)?);
        let gap = Polynomial::constant(is_strict.into());
        let both_vary = lower.least != lower.most && higher.least != higher.most;
        let mut conditions = vec![&(&higher.least - &lower.most) - &gap, lower.least];
        conditions.retain(|condition| !self.is_natural(condition));
        // Both sides may rise together, as in `a[i * n..(i + 1) * n]`, and the condition would fail for every launch.
        if both_vary && !conditions.is_empty() {
            return None;
        }
        conditions.iter().all(|condition| self.bits_for(condition).is_some()).then_some(conditions)
    }

    /// The one condition of a comparison that holds if a slice has an element for each thread within the limits.
    pub fn condition_on_length(&mut self, comparison: Comparison) -> Option<Polynomial> {
        let (index, is_strict, length) = ordered(comparison)?;
        let is_table = length.as_u64().is_some_and(|length| length < LARGE);
        let (index, length) = (self.of(index, DEEPEST)?, self.unsigned(length, DEEPEST)?);
        let count = self.count()?;
        let room = &(&count - &index.most) - &Polynomial::constant(is_strict.into());
        let fits = !is_table && self.is_natural(&index.least) && self.is_natural(&room);
        Some(&length.least - &count).filter(|condition| fits && self.bits_for(condition).is_some())
    }

    /// The number of threads within the limits.
    fn count(&mut self) -> Option<Polynomial> {
        let mut limits = self.limits.iter().map(|&(_, limit)| limit);
        limits.try_fold(Polynomial::constant(1), |count, limit| {
            let limit = self.unsigned(limit, DEEPEST).filter(|limit| limit.least == limit.most)?;
            Some(&count * &limit.most)
        })
    }

    /// Takes for granted that those are fewer than 2³⁰, and returns that condition. Intervals alone cannot say that
    /// `width * height` is small.
    pub fn assume_small_launch(&mut self) -> Option<Polynomial> {
        let condition = &Polynomial::constant((1 << 30) - 1) - &self.count()?;
        self.bits_for(&condition)?;
        self.assumed.push(condition.clone());
        Some(condition)
    }

    /// Takes these conditions of `other`'s for granted.
    pub fn assuming(mut self, other: &Self, conditions: &[Polynomial]) -> Self {
        let own = Vec::from_iter(conditions.iter().filter_map(|each| self.adopt(other, each)));
        self.assumed.extend(own);
        self
    }

    /// Whether the value is from 0 to below 2³¹.
    pub fn is_small(&mut self, value: Value) -> bool {
        self.natural(value, 31, DEEPEST).is_some()
    }

    /// A condition of `other`'s in this one's variables, if [`Self::test`] can compute it here too.
    pub fn adopt(&mut self, other: &Self, condition: &Polynomial) -> Option<Polynomial> {
        let term = |(variables, factor): (&[usize], i128)| {
            let own = variables
                .iter()
                .map(|&each| self.variable(other.variables[each].0)?.most.variables().next());
            Some((own.collect::<Option<_>>()?, factor))
        };
        let own: Polynomial = condition.terms().map(term).collect::<Option<_>>()?;
        self.bits_for(&own).map(|_| own)
    }

    /// Without those that follow from another.
    pub fn strongest(&self, conditions: Vec<Polynomial>) -> Vec<Polynomial> {
        let mut kept = Vec::<Polynomial>::new();
        for condition in conditions {
            if !kept.iter().any(|other| self.is_natural(&(&condition - other))) {
                kept.retain(|other| !self.is_natural(&(other - &condition)));
                kept.push(condition);
            }
        }
        kept
    }

    /// Whether the condition is met.
    pub fn test(&self, builder: &Builder, condition: &Polynomial) -> Value {
        let bits = self.bits_for(condition).expect("one that `conditions` gave");
        let (difference, predicate) = as_comparison(condition);
        let read = |&variable: &usize| {
            let (value, (_, most)) = self.variables[variable];
            // One instruction makes the 64-bit product of two words.
            builder.resize(if most >> 32 == 0 { builder.resize(value, 32) } else { value }, bits)
        };
        let term = |(variables, factor): (&[usize], i128)| {
            let factor = Type::int(bits).constant(factor as u64);
            variables.iter().map(read).fold(factor, |a, b| builder.mul(b, a))
        };
        let [above, below] = difference.sides().map(|side| {
            side.terms().map(term).fold(Type::int(bits).zero(), |a, b| builder.add(b, a))
        });
        builder.icmp(predicate, below, above)
    }

    /// About how many instructions [`Self::test`] takes.
    pub fn cost(&self, condition: &Polynomial) -> usize {
        as_comparison(condition).0.terms().count().max(2) - 1
            + usize::from(self.bits_for(condition) != Some(32))
    }

    pub fn is_uniform(&self, polynomial: &Polynomial) -> bool {
        polynomial.variables().all(|variable| is_uniform(self.variables[variable].0))
    }

    pub fn is_natural(&self, polynomial: &Polynomial) -> bool {
        let is_bounded = |polynomial: &Polynomial| {
            polynomial.lower_bound(|variable| self.variables[variable].1) >= Some(0)
        };
        let follows = |assumed: &Polynomial| {
            (1..=4)
                .any(|times| is_bounded(&(polynomial - &(assumed * &Polynomial::constant(times)))))
        };
        is_bounded(polynomial) || self.assumed.iter().any(follows)
    }

    fn is_below(&self, polynomial: &Polynomial, bits: u32) -> bool {
        self.is_natural(&(&Polynomial::constant((1 << bits) - 1) - polynomial))
    }

    fn bits_for(&self, condition: &Polynomial) -> Option<u32> {
        let sides = condition.sides();
        [32, 64].into_iter().find(|&bits| sides.iter().all(|side| self.is_below(side, bits)))
    }

    /// A range of the value itself, read as unsigned.
    pub fn unsigned(&mut self, value: Value, depth: u32) -> Option<Range> {
        let range = self.natural(value, value.ty().bits(), depth).or_else(|| self.variable(value));
        range.map(|range| Range { is_doubtful: false, ..range })
    }

    /// The same, if it has only so many bits.
    fn natural(&mut self, value: Value, bits: u32, depth: u32) -> Option<Range> {
        let range = self.of(value, depth)?;
        (self.is_natural(&range.least) && self.is_below(&range.most, bits)).then_some(range)
    }

    fn of(&mut self, value: Value, depth: u32) -> Option<Range> {
        if let Some(number) = value.as_i64() {
            return Some(Range::exactly(Polynomial::constant(number.into())));
        } else if let Some(known) = self.known.get(&value) {
            return known.clone();
        }
        let depth = depth.checked_sub(1)?;
        let range = match self.limits.iter().find(|limit| limit.0 == value) {
            Some(&(_, limit)) => {
                self.below(limit, depth).map(|range| self.inside_ifs(value, range, depth))
            }
            None => self.work_out(value, depth),
        };
        let range = range.filter(|range| range.least.is_simple() && range.most.is_simple());
        let range = range.or_else(|| self.variable(value));
        self.known.insert(value, range.clone());
        range
    }

    fn variable(&mut self, value: Value) -> Option<Range> {
        let bits =
            Some(value).filter(|value| value.ty().is_word() && !value.is_constant())?.ty().bits();
        let interval = self.intervals.at(value, self.block);
        let is_doubtful = interval.least < 0;
        let bounds =
            if is_doubtful { (0, (1 << bits) - 1) } else { (interval.least, interval.most) };
        let number = self.variables.iter().position(|each| each.0 == value).unwrap_or_else(|| {
            self.variables.push((value, bounds));
            self.variables.len() - 1
        });
        Some(Range { is_doubtful, ..Range::exactly(Polynomial::variable(number)) })
    }

    fn below(&mut self, limit: Value, depth: u32) -> Option<Range> {
        let most = &self.unsigned(limit, depth)?.most - &Polynomial::constant(1);
        Some(Range::new(Polynomial::default(), most))
    }

    /// What is left of a position's range inside the `if`s around the block, such as a stencil's test for an edge.
    fn inside_ifs(&mut self, position: Value, mut range: Range, depth: u32) -> Range {
        let (flow, interval) = (&self.intervals.flow, self.intervals.at(position, self.block));
        if interval.least < 0 || !interval.fits_signed() {
            return range;
        }
        range.least = Polynomial::constant(interval.least);
        let tests =
            flow.dominators(self.block).filter_map(|block| match flow.predecessors(block) {
                &[fork] => Test::at_end_of(fork, |next| next != block),
                _ => None,
            });
        let extended = |value: Value| if value.is(Opcode::ZExt) { value.operand(0) } else { value };
        for fact in
            tests.flat_map(|test| test.comparisons()).filter_map(|fact| fact.against(is_uniform))
        {
            let (base, offset) = split_offset(extended(fact.left));
            let cannot_wrap = offset >= 0 && interval.most + i128::from(offset) <= i32::MAX.into();
            if extended(base) != position || !cannot_wrap || position.ty().bits() < 32 {
                continue;
            }
            let bits = fact.right.ty().bits() - u32::from(fact.predicate.is_signed());
            let Some(other) = self.natural(fact.right, bits, depth) else { continue };
            let less = |by: i64| &other.most - &Polynomial::constant((offset + by).into());
            let most = match fact.predicate {
                Ult | Slt => less(1),
                Ule | Sle => less(0),
                Ne if other.least == other.most && less(0) == range.most => less(1),
                _ => continue,
            };
            if self.is_natural(&(&range.most - &most)) {
                range.most = most;
            }
        }
        range
    }

    fn work_out(&mut self, value: Value, depth: u32) -> Option<Range> {
        use Opcode::*;
        let opcode = value.opcode().filter(|_| value.kind() == ValueKind::Instruction)?;
        let operands = value.operands();
        let mut operand = |index: usize| {
            let range = self.of(operands[index], depth)?;
            let is_simple = range.least.is_simple() && range.most.is_simple();
            (is_simple && (!range.is_doubtful || value.flags().contains(&"nuw"))).then_some(range)
        };
        match opcode {
            // What is known of a thread's position is not known of its parts.
            Add if operands
                .iter()
                .any(|each| each.intrinsic().is_some_and(|name| name.contains(".tid."))) =>
            {
                None
            }
            _ if value.is_sum() => {
                let (a, b) = (operand(0)?, operand(1)?);
                Some(Range::new(&a.least + &b.least, &a.most + &b.most))
            }
            Sub | Xor if opcode == Sub || operands[1] == value.ty().all_ones() => {
                let first = usize::from(opcode == Xor);
                let (a, b) = (operand(first)?, operand(1 - first)?);
                // The two may rise together, as in `i - i % n`, and the range would be far too wide.
                let is_fixed =
                    |range: &Range| range.least == range.most && self.is_uniform(&range.most);
                let is_tight =
                    is_fixed(&a) || is_fixed(&b) || a.least == a.most && b.least == b.most;
                is_tight.then(|| Range::new(&a.least - &b.most, &a.most - &b.least))
            }
            Mul | Shl => {
                let (a, b) = match opcode {
                    Mul => (operand(0)?, operand(1)?),
                    _ => {
                        let bits = operands[1].as_u64().filter(|&bits| bits < 32)?;
                        (operand(0)?, Range::exactly(Polynomial::constant(1 << bits)))
                    }
                };
                let is_exact = a.least == a.most && b.least == b.most;
                (is_exact || self.is_natural(&a.least) && self.is_natural(&b.least))
                    .then(|| Range::new(&a.least * &b.least, &a.most * &b.most))
            }
            Trunc | Freeze => self.of(operands[0], depth),
            ZExt => self.unsigned(operands[0], depth),
            And if operands[1].as_u64() == Some(u32::MAX.into()) => {
                self.natural(operands[0], 32, depth)
            }
            SExt => self.natural(operands[0], operands[0].ty().bits() - 1, depth),
            _ if is_uniform(value) => None,
            URem if is_uniform(operands[1]) => self.below(operands[1], depth),
            _ => self.wrapped(value, depth).or_else(|| self.clamped(value, depth)),
        }
    }

    /// For `if next == limit { 0 } else { next }`, which LLVM also makes of a remainder.
    fn wrapped(&mut self, value: Value, depth: u32) -> Option<Range> {
        let [test, zero, next] = value.is(Opcode::Select).then(|| value.operands())?[..] else {
            return None;
        };
        let unequal = Term { value: test, outcome: false }.comparison()?.against(is_uniform)?;
        if !zero.is_zero() || unequal.left != next || unequal.predicate != Ne {
            return None;
        }
        let (next, limit) = (self.unsigned(next, depth)?, self.unsigned(unequal.right, depth)?);
        let is_within = self.is_natural(&(&limit.least - &next.most))
            && self.is_natural(&(&limit.least - &Polynomial::constant(1)));
        is_within.then(|| self.below(unequal.right, depth))?
    }

    /// For a value that is kept between 0 and a limit that is the same for all threads.
    fn clamped(&mut self, value: Value, depth: u32) -> Option<Range> {
        // A signed minimum needs a maximum around it, or a choice that is one.
        let (minimum, natural) = match (operation(value).as_deref(), &value.operands()[..]) {
            (Some("smax"), &[inner, zero, ..]) if zero.is_zero() => (inner, Some(inner)),
            (None, &[test, zero, inner]) if value.is(Opcode::Select) && zero.is_zero() => {
                let is_sign = test.is(Opcode::ICmp)
                    && test.int_predicate() == Slt
                    && test.operand(1).is_zero();
                (inner, is_sign.then(|| test.operand(0)))
            }
            (None, &[_, inner, zero]) if value.is(Opcode::Select) && zero.is_zero() => {
                (inner, None)
            }
            _ => (value, None),
        };
        let name = operation(minimum).filter(|name| name.ends_with("min"))?;
        let [a, b] = [0, 1].map(|index| minimum.operand(index));
        let (other, limit) = [(a, b), (b, a)].into_iter().find(|&(_, limit)| is_uniform(limit))?;
        let is_natural = natural.is_some_and(|natural| natural == minimum || natural == other)
            || self.intervals.at(other, self.block).least >= 0;
        let limit = match &*name {
            "umin" => self.unsigned(limit, depth)?,
            _ => self.natural(limit, value.ty().bits() - 1, depth).filter(|_| is_natural)?,
        };
        Some(Range::new(Polynomial::default(), limit.most))
    }
}

/// The lower side, whether the two must differ, and the higher side.
fn ordered(Comparison { left, predicate, right, .. }: Comparison) -> Option<(Value, bool, Value)> {
    match predicate {
        Ult | Ule => Some((left, predicate.is_strict(), right)),
        Ugt | Uge => Some((right, predicate.is_strict(), left)),
        // LLVM makes this of `<` where it knows `<=`.
        Ne if right.as_i64().is_some_and(|limit| limit >= LARGE as i64) => {
            Some((left, true, right))
        }
        _ => None,
    }
}

/// What to compare with 0, and how. A strict comparison saves subtracting 1.
fn as_comparison(condition: &Polynomial) -> (Polynomial, IntPredicate) {
    let more = condition + &Polynomial::constant(1);
    if more.terms().count() < condition.terms().count() {
        (more, Ult)
    } else {
        (condition.clone(), Ule)
    }
}
