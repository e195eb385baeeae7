//! What a bounds check, an `assert!` and their kin look like: a branch of which one side only panics.

use super::fast_path;
use crate::llvm::{Block, Builder, IntPredicate, Opcode, Type, Value};
use std::collections::HashSet;

/// A branch that goes to `onward` if `condition` is `passes_if`, and else to `otherwise`.
#[derive(Clone, Copy)]
pub struct Test {
    pub branch: Value,
    pub condition: Value,
    pub passes_if: bool,
    pub onward: Block,
    pub otherwise: Block,
}

/// A part of a test's condition, which must hold for the test to pass.
#[derive(Clone, Copy)]
pub struct Comparison {
    pub instruction: Value,
    /// What the instruction then gives.
    pub outcome: bool,
    pub left: Value,
    pub predicate: IntPredicate,
    pub right: Value,
}

/// A part of a test's condition, of any kind, and what it must give for the test to pass.
#[derive(Clone, Copy)]
pub struct Term {
    pub value: Value,
    pub outcome: bool,
}

impl Term {
    pub fn comparison(self) -> Option<Comparison> {
        let Self { mut value, outcome } = self;
        if value.is(Opcode::Freeze) {
            value = value.operand(0);
        }
        value.is(Opcode::ICmp).then(|| comparisons_in(value, outcome).pop())?
    }

    /// In instructions.
    pub fn cost(self) -> usize {
        self.comparison().map_or(1, |comparison| comparison.left.ty().bits() as usize / 32)
    }

    /// What is true if it holds.
    pub fn build(self, builder: &Builder) -> Value {
        if self.outcome { self.value } else { builder.not(self.value) }
    }
}

/// A later one may be poison when an earlier one is false.
pub fn all_of(builder: &Builder, conditions: impl IntoIterator<Item = Value>) -> Value {
    let all = conditions.into_iter().reduce(|a, b| builder.select(a, b, Type::int(1).zero()));
    all.unwrap_or(Type::int(1).all_ones())
}

impl Test {
    /// If `block` ends in a branch with exactly one side that is `off_course`.
    pub fn at_end_of(block: Block, is_off_course: impl Fn(Block) -> bool) -> Option<Self> {
        let branch = Some(block.terminator()).filter(|branch| branch.is(Opcode::Br))?;
        let [yes, no] = branch.successors()[..] else { return None };
        let passes_if = is_off_course(no);
        let (onward, otherwise) = if passes_if { (yes, no) } else { (no, yes) };
        (passes_if != is_off_course(yes)).then(|| Self {
            branch,
            condition: branch.operand(0),
            passes_if,
            onward,
            otherwise,
        })
    }

    pub fn check_at_end_of(block: Block) -> Option<Self> {
        Self::at_end_of(block, only_panics)
    }

    /// The blocks that a failed check runs.
    pub fn way_out(&self) -> impl Iterator<Item = Block> {
        straight_on(self.otherwise)
    }

    /// Whether it is a check that has the thread start again.
    pub fn restarts(&self) -> bool {
        only_restarts(self.otherwise)
    }

    /// Gives the branch another condition.
    pub fn pass_if(&self, passes: Value) {
        let term = Term { value: passes, outcome: self.passes_if };
        self.branch.set_operand(0, term.build(&Builder::before(self.branch)));
    }

    /// It passes just if all these hold. They are in the order for [`all_of`].
    pub fn terms(&self) -> Vec<Term> {
        let (mut terms, mut seen) = (Vec::new(), HashSet::new());
        let mut pending = vec![(self.condition, self.passes_if)];
        while let Some((value, outcome)) = pending.pop() {
            let absorbing = Type::int(1).constant(!outcome);
            match (value.opcode(), outcome, &value.operands()[..]) {
                _ if !seen.insert((value, outcome)) => {}
                (Some(Opcode::And), true, &[a, b]) | (Some(Opcode::Or), false, &[a, b]) => {
                    pending.extend([(b, outcome), (a, outcome)])
                }
                (Some(Opcode::Select), true, &[a, b, rest])
                | (Some(Opcode::Select), false, &[a, rest, b])
                    if rest == absorbing =>
                {
                    pending.extend([(b, outcome), (a, outcome)])
                }
                (Some(Opcode::Xor), _, &[a, b]) if b == Type::int(1).all_ones() => {
                    pending.push((a, !outcome))
                }
                _ => terms.push(Term { value, outcome }),
            }
        }
        terms
    }

    pub fn comparisons(&self) -> Vec<Comparison> {
        comparisons_in(self.condition, self.passes_if)
    }
}

/// The comparisons that must all hold for `condition` to be `outcome`.
pub fn comparisons_in(condition: Value, outcome: bool) -> Vec<Comparison> {
    let (mut found, mut pending) = (Vec::new(), vec![condition]);
    let absorbing = Type::int(1).constant(!outcome);
    // A condition that shares its parts could otherwise take exponential time.
    for _ in 0..128 {
        let Some(part) = pending.pop() else { break };
        match (part.opcode(), outcome, &part.operands()[..]) {
            (Some(Opcode::And), true, &[a, b]) | (Some(Opcode::Or), false, &[a, b]) => {
                pending.extend([a, b])
            }
            (Some(Opcode::Select), true, &[a, b, rest])
            | (Some(Opcode::Select), false, &[a, rest, b])
                if rest == absorbing =>
            {
                pending.extend([a, b]);
            }
            // If this comparison is poison, so is the one value that it says something of.
            (Some(Opcode::Freeze), _, &[inner])
                if inner.is(Opcode::ICmp) && inner.operand(1).is_constant() =>
            {
                pending.push(inner)
            }
            (Some(Opcode::ICmp), _, &[left, right]) if left.ty().is_word() => {
                let predicate =
                    if outcome { part.int_predicate() } else { part.int_predicate().negated() };
                found.push(Comparison { instruction: part, outcome, left, predicate, right });
            }
            _ => {}
        }
    }
    found
}

impl Comparison {
    /// The same, with a right side for which `is_fixed` holds, if it has one.
    pub fn against(self, is_fixed: impl Fn(Value) -> bool) -> Option<Self> {
        let swapped = Self {
            left: self.right,
            predicate: self.predicate.swapped(),
            right: self.left,
            ..self
        };
        [self, swapped].into_iter().find(|comparison| is_fixed(comparison.right))
    }
}

/// A value as another plus a constant, which may be 0.
pub fn split_offset(value: Value) -> (Value, i64) {
    match value.is_sum().then(|| value.operand(1).as_i64()).flatten() {
        Some(offset) => (value.operand(0), offset),
        None => (value, 0),
    }
}

pub fn only_panics(block: Block) -> bool {
    straight_on(block).any(|block| block.terminator().is(Opcode::Unreachable))
}

pub fn only_restarts(block: Block) -> bool {
    straight_on(block).any(fast_path::restarts)
}

/// Whether a thread at `from` comes to `to`, unless it fails a check or loops for ever.
pub fn always_reaches(from: Block, to: Block) -> bool {
    let (mut pending, mut seen) = (vec![from], HashSet::from([to]));
    while let Some(block) = pending.pop() {
        if seen.insert(block) {
            if block.terminator().is(Opcode::Ret) {
                return false;
            }
            pending.extend(block.terminator().successors());
        }
    }
    true
}

fn straight_on(block: Block) -> impl Iterator<Item = Block> {
    let next = |block: &Block| match block.terminator().successors()[..] {
        [only] => Some(only),
        _ => None,
    };
    std::iter::successors(Some(block), next).take(4)
}
