//! Keeps a small local array in registers, by unrolling the loops that index it. An index that is not a
//! constant puts it on the stack, which on a GPU is far away.

use super::{checks::split_offset, narrow_counters::exit_of};
use crate::{
    analysis::control_flow::{Flow, Loop},
    llvm::{Module, Opcode, Unrolling, Value, ValueKind},
};

/// A thread has 255 registers.
pub const LARGEST_ARRAY: u64 = 512;
/// What the loops of one function may grow to.
const MOST_INSTRUCTIONS: u64 = 5000;

/// Returns whether it asked for any unrolling.
pub fn unroll_their_loops(module: &Module, function: Value) -> bool {
    let is_small = |array: &Value| {
        array.is(Opcode::Alloca) && module.size_of(array.element_type()) <= LARGEST_ARRAY
    };
    let arrays: Vec<_> = function.blocks()[0].instructions().into_iter().filter(is_small).collect();
    let loops = if arrays.is_empty() { Vec::new() } else { Flow::of(function).loops() };
    let mut room = MOST_INSTRUCTIONS;
    for array in arrays {
        let Some(mut needed) = loops_that_index(array, &loops) else { continue };
        needed.sort_unstable();
        needed.dedup();
        let size_unrolled = |&index: &usize| {
            Some(
                iterations(&loops[index])?.saturating_mul(loops[index].instructions().len() as u64),
            )
        };
        let sizes: Option<Vec<_>> = needed.iter().map(size_unrolled).collect();
        if let Some(left) =
            sizes.and_then(|sizes| sizes.into_iter().try_fold(room, u64::checked_sub))
        {
            needed
                .into_iter()
                .for_each(|index| Unrolling::Wanted.attach_to(&loops[index].back_edges()));
            room = left;
        }
    }
    room < MOST_INSTRUCTIONS
}

/// `None` if unrolling would still leave it on the stack.
fn loops_that_index(pointer: Value, loops: &[Loop]) -> Option<Vec<usize>> {
    let mut found = Vec::new();
    for user in pointer.users() {
        match user.opcode()? {
            Opcode::Load if user.is_plain_access() => {}
            Opcode::Store if user.is_plain_access() && user.operand(0) != pointer => {}
            Opcode::Call => {
                let name = user.intrinsic()?;
                (name.starts_with("lifetime.")
                    || name.starts_with("mem") && user.operand(2).is_constant())
                .then_some(())?;
            }
            Opcode::Gep => {
                for index in
                    user.operands().into_iter().skip(1).filter(|index| !index.is_constant())
                {
                    let home = loops.iter().rposition(|home| home.defines(index))?;
                    found.push(follows_from_the_round(index, &loops[home], 6).then_some(home)?);
                }
                found.extend(loops_that_index(user, loops)?);
            }
            _ => return None,
        }
    }
    Some(found)
}

fn follows_from_the_round(value: Value, home: &Loop, depth: u32) -> bool {
    use Opcode::*;
    match value.opcode() {
        Some(Phi) => constant_counter(value, home).is_some(),
        Some(Add | Sub | Mul | Shl | LShr | And | Or | Xor | UDiv | URem | Trunc | ZExt | SExt)
            if depth > 0 =>
        {
            value
                .operands()
                .into_iter()
                .all(|operand| follows_from_the_round(operand, home, depth - 1))
        }
        _ => value.kind() == ValueKind::Int,
    }
}

/// Its start and its step.
fn constant_counter(value: Value, home: &Loop) -> Option<(i64, i64)> {
    let (start, step) = home.counter(value)?;
    start.as_i64().zip(step.as_i64())
}

/// About how many it has. A loop that has been told how to unroll is left so.
pub fn iterations(home: &Loop) -> Option<u64> {
    exit_of(home)?.comparisons().into_iter().find_map(|comparison| {
        let (start, step) = constant_counter(split_offset(comparison.left).0, home)?;
        Some(
            comparison
                .right
                .as_i64()?
                .abs_diff(start)
                .checked_div(step.unsigned_abs())?
                .saturating_add(1),
        )
    })
}
