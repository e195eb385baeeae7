//! What a bounds check, an `assert!` and their kin look like: a branch of which one side only panics.

use crate::llvm::{Block, IntPredicate, Opcode, Type, Value};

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

fn straight_on(block: Block) -> impl Iterator<Item = Block> {
    let next = |block: &Block| match block.terminator().successors()[..] {
        [only] => Some(only),
        _ => None,
    };
    std::iter::successors(Some(block), next).take(4)
}
