//! What a value must lie between, from its arithmetic and the limits of a launch. That settles many checks on
//! shared memory, and lets other comparisons take 32 bits, for which a GPU needs one instruction and not two.
//!
//! ```text
//! %i = zext i32 %tid to i64
//! %c = icmp ult i64 %i, 2048                true
//! %d = icmp ult i64 %i, 100                 icmp ult i32 %tid, 100
//! ```

use super::block_shape;
use crate::{
    llvm::{Builder, IntPredicate::*, Opcode, Type, Value},
    nvptx::launch::Launches,
};
use std::collections::HashMap;

/// The least and the most that a value is, read as signed.
type Interval = (i128, i128);

const DEEPEST: u32 = 16;

/// Returns whether it changed anything.
pub fn simplify_comparisons(function: Value, launches: &Launches) -> bool {
    let mut intervals = Intervals { launches, known: HashMap::new() };
    let comparisons = function
        .instructions()
        .into_iter()
        .filter(|each| each.is(Opcode::ICmp) && each.operand(0).ty().is_word());
    let simpler: Vec<_> = comparisons
        .filter_map(|comparison| Some((comparison, intervals.simplify(comparison)?)))
        .collect();
    simpler.iter().for_each(|&(comparison, replacement)| comparison.replace_with(replacement));
    !simpler.is_empty()
}

struct Intervals<'a> {
    launches: &'a Launches,
    known: HashMap<Value, Interval>,
}

impl Intervals<'_> {
    fn simplify(&mut self, comparison: Value) -> Option<Value> {
        let (sides, predicate) =
            ([0, 1].map(|index| comparison.operand(index)), comparison.int_predicate());
        let [a, b] = sides.map(|side| self.of(side, DEEPEST));
        let (least, most) = (a.0.min(b.0), a.1.max(b.1));
        let is_ordered = !matches!(predicate, Eq | Ne) && (least >= 0 || predicate.is_signed());
        if is_ordered && (a.1 < b.0 || b.1 < a.0) {
            return Some(Type::int(1).constant((a.1 < b.0) != predicate.is_greater()));
        }
        // Sign extension keeps both orders, and zero extension the unsigned one.
        let fits = least >= i32::MIN.into() && most <= i32::MAX.into()
            || least >= 0 && most <= u32::MAX.into() && !predicate.is_signed();
        (fits && sides[0].ty().bits() == 64).then(|| {
            let builder = Builder::before(comparison);
            builder.icmp(predicate, builder.resize(sides[0], 32), builder.resize(sides[1], 32))
        })
    }

    fn of(&mut self, value: Value, depth: u32) -> Interval {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let half = 1 << (value.ty().bits() - 1);
        let exact = value.as_i64().map(|number| (number.into(), number.into()));
        let found = exact.or_else(|| self.work_out(value, depth.checked_sub(1)?));
        // What may wrap could be anything.
        let interval = found
            .filter(|&(least, most)| -half <= least && most < half)
            .unwrap_or((-half, half - 1));
        self.known.insert(value, interval);
        interval
    }

    fn work_out(&mut self, value: Value, depth: u32) -> Option<Interval> {
        let opcode = value.opcode()?;
        if opcode == Opcode::Call {
            return block_shape::most(value, self.launches).map(|most| (0, most.into()));
        }
        let operands = value.operands();
        let mut operand = |index: usize| {
            let operand = operands.get(index).filter(|operand| operand.ty().is_word())?;
            Some(self.of(*operand, depth))
        };
        let natural = |interval: &Interval| interval.0 >= 0;
        let amount = || operands[1].as_u64().filter(|&amount| amount < value.ty().bits().into());
        Some(match opcode {
            _ if value.is_sum() => {
                operand(0).zip(operand(1)).map(|(a, b)| (a.0 + b.0, a.1 + b.1))?
            }
            Opcode::Sub => operand(0).zip(operand(1)).map(|(a, b)| (a.0 - b.1, a.1 - b.0))?,
            Opcode::Mul => operand(0)
                .filter(natural)
                .zip(operand(1).filter(natural))
                .map(|(a, b)| (a.0 * b.0, a.1 * b.1))?,
            Opcode::Shl => operand(0).zip(amount()).map(|(a, by)| (a.0 << by, a.1 << by))?,
            Opcode::LShr => {
                operand(0).filter(natural).zip(amount()).map(|(a, by)| (a.0 >> by, a.1 >> by))?
            }
            Opcode::And => (
                0,
                [operand(0), operand(1)]
                    .into_iter()
                    .flatten()
                    .filter(natural)
                    .map(|side| side.1)
                    .min()?,
            ),
            Opcode::Or | Opcode::Xor => {
                let (a, b) = operand(0).filter(natural).zip(operand(1).filter(natural))?;
                let all_ones = (a.1.max(b.1) as u128 + 1).next_power_of_two() as i128 - 1;
                (0, all_ones.min(a.1 + b.1))
            }
            Opcode::URem => (0, operand(1).filter(natural)?.1),
            Opcode::Select => {
                operand(1).zip(operand(2)).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)))?
            }
            Opcode::SExt | Opcode::Trunc => operand(0)?,
            Opcode::ZExt => {
                let bits = operands[0].ty().bits() - u32::from(value.extends_natural());
                operand(0).filter(natural).unwrap_or((0, (1 << bits) - 1))
            }
            _ => return None,
        })
    }
}
