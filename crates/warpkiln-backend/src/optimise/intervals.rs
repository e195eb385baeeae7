//! Interval analysis: what each integer must lie between, from its arithmetic, the limits of a launch, and the
//! branches that lead to where it is used.

use super::{
    block_shape,
    checks::{Comparison, comparisons_in, only_panics},
};
use crate::{
    analysis::control_flow::Flow,
    llvm::{
        Block,
        IntPredicate::{self, *},
        Opcode, Type, TypeKind, Value,
    },
    nvptx::launch::Launches,
};
use std::collections::{HashMap, HashSet};

/// A bound that keeps moving jumps to the next of these, so that the analysis ends.
const STEPS: [i128; 5] = [0, 1 << 30, (1 << 31) - 1, (1 << 32) - 1, i64::MAX as i128];
/// A length may be compared a thousand times, and the first few say all that is useful.
const MOST_FACTS: usize = 8;
/// After so many passes over a function, what still moves could be anything.
const MOST_WIDENINGS: usize = 12;

/// Of a value that is read as signed.
#[derive(Clone, Copy, PartialEq)]
pub struct Interval {
    pub least: i128,
    pub most: i128,
}

impl Interval {
    fn new(least: i128, most: i128) -> Self {
        Self { least, most }
    }

    fn all_of(ty: Type) -> Self {
        Self::new(-1 << (ty.bits() - 1), (1 << (ty.bits() - 1)) - 1)
    }

    pub fn fits_signed(self) -> bool {
        self.least >= i32::MIN.into() && self.most <= i32::MAX.into()
    }

    pub fn fits_unsigned(self) -> bool {
        self.least >= 0 && self.most <= u32::MAX.into()
    }

    /// In 32 bits, one way or the other.
    pub fn fits(self) -> bool {
        self.fits_signed() || self.fits_unsigned()
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.least.min(other.least), self.most.max(other.most))
    }

    fn natural(self) -> Option<Self> {
        (self.least >= 0).then_some(self)
    }

    /// What is left of it where `self predicate other` holds.
    fn given(self, predicate: IntPredicate, other: Self) -> Self {
        let (Self { least, most }, gap) = (self, i128::from(predicate.is_strict()));
        let only = (other.least == other.most).then_some(other.least);
        let left = match predicate {
            Eq => Self::new(least.max(other.least), most.min(other.most)),
            Ne => Self::new(
                least + i128::from(only == Some(least)),
                most - i128::from(only == Some(most)),
            ),
            Ult | Ule if other.least >= 0 => Self::new(least.max(0), most.min(other.most - gap)),
            Ugt | Uge if least >= 0 => Self::new(least.max(other.least.max(0) + gap), most),
            Slt | Sle => Self::new(least, most.min(other.most - gap)),
            Sgt | Sge => Self::new(least.max(other.least + gap), most),
            _ => self,
        };
        // With nothing left the place is never reached, and any part will do.
        if left.least <= left.most {
            left
        } else if predicate.is_greater() {
            Self::new(most, most)
        } else {
            Self::new(least, least)
        }
    }
}

/// `value predicate other` holds on this edge.
struct Fact {
    edge: (Block, Block),
    predicate: IntPredicate,
    other: Value,
}

pub struct Intervals<'a> {
    pub flow: Flow,
    launches: &'a Launches,
    known: HashMap<Value, Interval>,
    facts: HashMap<Value, Vec<Fact>>,
}

impl<'a> Intervals<'a> {
    pub fn of(function: Value, launches: &'a Launches) -> Self {
        let mut all = Self {
            flow: Flow::of(function),
            launches,
            known: HashMap::new(),
            facts: HashMap::new(),
        };
        all.gather_facts();
        let values = all.flow.blocks.iter().flat_map(|block| block.instructions());
        let values = Vec::from_iter(values.filter(|value| is_integer(value.ty())));
        // Loops' values start from their first iteration's, and grow until they hold for all.
        for pass in 0.. {
            let mut has_grown = false;
            for &value in &values {
                let (old, mut new) = (all.known.get(&value).copied(), all.work_out(value));
                if let Some(old) = old.filter(|_| all.is_carried(value)) {
                    new = if pass < MOST_WIDENINGS || old.hull(new) == old {
                        widened(old, new, value.ty())
                    } else {
                        Interval::all_of(value.ty())
                    };
                }
                has_grown |= all.is_carried(value) && old != Some(new);
                all.known.insert(value, new);
            }
            if !has_grown {
                break;
            }
        }
        // Now that all are right, working each out again takes back what the jumps overshot.
        if values.iter().any(|&value| all.is_carried(value)) {
            for &value in values.iter().chain(&values) {
                all.known.insert(value, all.work_out(value));
            }
        }
        all
    }

    fn gather_facts(&mut self) {
        for &block in &self.flow.blocks {
            let branch = block.terminator();
            let [yes, no] = branch.successors()[..] else { continue };
            for (next, outcome) in [(yes, true), (no, false)]
                .into_iter()
                .filter(|_| branch.is(Opcode::Br) && yes != no)
            {
                for Comparison { left, predicate, right, .. } in
                    comparisons_in(branch.operand(0), outcome)
                {
                    let (mut sides, mut seen) = (
                        vec![(left, predicate, right), (right, predicate.swapped(), left)],
                        HashSet::new(),
                    );
                    while let Some((value, predicate, other)) = sides.pop() {
                        // LLVM tests several values against a power of two at once.
                        if value.is(Opcode::Or)
                            && matches!(predicate, Ult | Ule)
                            && other.is_constant()
                            && seen.insert(value)
                        {
                            sides.extend(
                                value.operands().into_iter().map(|part| (part, predicate, other)),
                            );
                        }
                        let facts = self.facts.entry(value).or_default();
                        let is_useful = !value.is_constant() && !only_panics(next);
                        if is_useful && facts.len() < MOST_FACTS {
                            facts.push(Fact { edge: (block, next), predicate, other });
                        }
                    }
                }
            }
        }
    }

    pub fn is_loop_header(&self, block: Block) -> bool {
        self.flow.predecessors(block).iter().any(|&from| self.flow.goes_back(from, block))
    }

    fn is_carried(&self, value: Value) -> bool {
        value.is(Opcode::Phi) && self.is_loop_header(value.block())
    }

    /// Where it is used in `block`.
    pub fn at(&self, value: Value, block: Block) -> Interval {
        self.refined(value, (block, None), 2)
    }

    /// In a block, or on the edge from there to another.
    fn refined(&self, value: Value, place: (Block, Option<Block>), depth: u32) -> Interval {
        if let Some(number) = value.as_i64() {
            return Interval::new(number.into(), number.into());
        }
        let mut interval = self.known.get(&value).copied().unwrap_or(Interval::all_of(value.ty()));
        let Some(depth) = depth.checked_sub(1) else { return interval };
        // LLVM makes comparisons before the extension.
        if self.known.contains_key(&value)
            && (value.is(Opcode::ZExt) || value.is(Opcode::SExt))
            && value.operand(0).ty().is_word()
        {
            let source = self.refined(value.operand(0), place, depth + 1);
            if source.least >= 0 || value.is(Opcode::SExt) {
                interval = interval.given(Eq, source);
            }
        }
        // It also cuts a length down before the test that it is short.
        if self.known.contains_key(&value)
            && value.is(Opcode::Trunc)
            && value.operand(0).ty().is_word()
        {
            let (source, all) =
                (self.refined(value.operand(0), place, depth + 1), Interval::all_of(value.ty()));
            if all.hull(source) == all {
                interval = interval.given(Eq, source);
            }
        }
        // That it differs from something helps only once that is at one of its ends.
        let facts = || self.facts.get(&value).into_iter().flatten();
        let in_order = facts()
            .filter(|fact| fact.predicate != Ne)
            .chain(facts().filter(|fact| fact.predicate == Ne));
        for &Fact { edge: (from, to), predicate, other } in in_order {
            let is_only_way = || {
                let mut others = self.flow.predecessors(to).iter().filter(|&&other| other != from);
                self.flow.dominates(to, place.0)
                    && !self.flow.dominates(to, from)
                    && others.all(|&other| self.flow.dominates(to, other))
            };
            if (from, Some(to)) == place || is_only_way() {
                interval = interval.given(predicate, self.refined(other, (from, None), depth));
            }
        }
        interval
    }

    fn work_out(&self, value: Value) -> Interval {
        let all = Interval::all_of(value.ty());
        // What may wrap could be anything.
        self.exactly(value).filter(|&interval| all.hull(interval) == all).unwrap_or(all)
    }

    fn exactly(&self, value: Value) -> Option<Interval> {
        use Opcode::*;
        let (operands, new) = (value.operands(), Interval::new);
        let operand = |index: usize| {
            let operand = operands.get(index).filter(|operand| is_integer(operand.ty()))?;
            Some(self.at(*operand, value.block()))
        };
        let both = || operand(0).zip(operand(1));
        let naturals = || operand(0)?.natural().zip(operand(1)?.natural());
        let amounts = || operand(1)?.natural().filter(|by| by.most < value.ty().bits().into());
        let corners = |a: Interval, b: Interval, apply: fn(i128, i128) -> i128| {
            let ends =
                [a.least, a.most].map(|a| [b.least, b.most].map(|b| new(apply(a, b), apply(a, b))));
            ends.into_iter().flatten().reduce(Interval::hull)
        };
        Some(match value.opcode()? {
            Add => both().map(|(a, b)| new(a.least + b.least, a.most + b.most))?,
            Or if value.is_sum() && naturals().is_none() => {
                both().map(|(a, b)| new(a.least + b.least, a.most + b.most))?
            }
            // LLVM writes `a % b` as `a - a / b * b` where it has the quotient.
            Sub if division_undone_by(operands[1]).is_some_and(|[a, _]| a == operands[0]) => {
                let [_, b] = division_undone_by(operands[1])?;
                new(0, (self.at(b, value.block()).natural()?.most - 1).max(0))
            }
            Sub => both().map(|(a, b)| new(a.least - b.most, a.most - b.least))?,
            Mul => match division_undone_by(value) {
                Some([a, _]) => new(0, self.at(a, value.block()).natural()?.most),
                None => corners(operand(0)?, operand(1)?, |a, b| a * b)?,
            },
            Shl => corners(operand(0)?, amounts()?, |a, by| a << by)?,
            AShr => corners(operand(0)?, amounts()?, |a, by| a >> by)?,
            LShr => {
                let unsigned =
                    operand(0)?.natural().unwrap_or(new(0, (1 << value.ty().bits()) - 1));
                corners(unsigned, amounts()?, |a, by| a >> by)?
            }
            And => {
                let sides = [operand(0)?, operand(1)?].into_iter().filter_map(Interval::natural);
                new(0, sides.map(|side| side.most).min()?)
            }
            Xor if operands[1] == value.ty().all_ones() => {
                operand(0).map(|a| new(!a.most, !a.least))?
            }
            Or | Xor => {
                let (a, b) = naturals()?;
                let all_ones = (a.most.max(b.most) as u128 + 1).next_power_of_two() as i128 - 1;
                new(0, all_ones.min(a.most + b.most))
            }
            UDiv => new(0, operand(0)?.natural()?.most / operand(1)?.least.max(1)),
            URem => {
                let bounds = [
                    operand(0)?.natural().map(|a| a.most),
                    operand(1)?.natural().map(|b| b.most - 1),
                ];
                new(0, bounds.into_iter().flatten().min()?.max(0))
            }
            SDiv | SRem => both().filter(|(_, b)| b.least >= 0).map(|(a, _)| a.hull(new(0, 0)))?,
            Select => operand(1)?.hull(operand(2)?),
            SExt if operands[0].ty() == Type::int(1) => new(-1, 0),
            SExt | Trunc => operand(0)?,
            ZExt => {
                let bits = operands[0].ty().bits() - u32::from(value.extends_natural());
                operand(0).and_then(Interval::natural).unwrap_or(new(0, (1 << bits) - 1))
            }
            Phi => {
                // On the first pass, what comes round a loop is not known yet.
                let is_ready = |&(each, from): &(Value, Block)| {
                    self.flow.contains(from)
                        && (self.known.contains_key(&value)
                            || each.is_constant()
                            || !self.flow.goes_back(from, value.block()))
                };
                let incoming = value.incoming().into_iter().filter(is_ready);
                incoming
                    .map(|(each, from)| self.refined(each, (from, Some(value.block())), 2))
                    .reduce(Interval::hull)?
            }
            Call => match operation(value).as_deref() {
                Some("smin") => corners(operand(0)?, operand(1)?, i128::min)?,
                Some("smax") => corners(operand(0)?, operand(1)?, i128::max)?,
                Some("umax") => naturals().and_then(|(a, b)| corners(a, b, i128::max))?,
                Some("umin") => match naturals() {
                    Some((a, b)) => corners(a, b, i128::min)?,
                    None => new(0, operand(0)?.natural().or(operand(1)?.natural())?.most),
                },
                Some("usub") => new(0, operand(0)?.natural()?.most),
                Some("abs") => operand(0).map(|a| new(0, a.most.max(-a.least)))?,
                _ => new(
                    (value.intrinsic()?.contains(".sreg.n")).into(),
                    block_shape::most(value, self.launches)?.into(),
                ),
            },
            _ => return None,
        })
    }
}

/// `a` and `b`, for `a / b * b`.
fn division_undone_by(product: Value) -> Option<[Value; 2]> {
    let [x, y] = product.is(Opcode::Mul).then(|| product.operands())?[..] else { return None };
    let is_undone = |&(quotient, factor): &(Value, Value)| {
        quotient.is(Opcode::UDiv) && quotient.operand(1) == factor
    };
    [(x, y), (y, x)].into_iter().find(is_undone).map(|(quotient, b)| [quotient.operand(0), b])
}

fn widened(old: Interval, new: Interval, ty: Type) -> Interval {
    let all = Interval::all_of(ty);
    let above = |bound: i128| {
        STEPS.into_iter().find(|&step| step >= bound).unwrap_or(all.most).min(all.most)
    };
    let most = if new.most > old.most { above(new.most) } else { old.most };
    let least = match new.least {
        least if least >= old.least => old.least,
        0.. => 0,
        least => !above(!least),
    };
    Interval::new(least, most)
}

fn is_integer(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Int(2..=64))
}

/// The name of a minimum, a maximum, an absolute value, or a saturating subtraction or conversion.
pub fn operation(value: Value) -> Option<String> {
    let name = value.intrinsic()?;
    let (first, rest) = name.split_once('.')?;
    let is_saturating = matches!(first, "usub" | "fptoui" | "fptosi") && rest.starts_with("sat.");
    (is_saturating || matches!(first, "umin" | "umax" | "smin" | "smax" | "abs"))
        .then(|| first.into())
}
