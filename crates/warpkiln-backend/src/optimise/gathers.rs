//! Overlaps the iterations of a loop like `sum += x[indices[k]]`. Its check needs a loaded value, and so stays, and
//! each iteration's loads would wait for the iteration before. Unrolled, several indices are loaded and checked at once.

use super::{
    checks::{Test, split_offset},
    narrow_counters::exit_of,
};
use crate::{
    analysis::control_flow::{Flow, Loop},
    llvm::{Block, Opcode, Unrolling, Value, ValueKind},
};

/// Marks a load that may be made before the checks of earlier iterations. Its own have been proved.
pub const MAY_GO_EARLY: &str = "warpkiln.early";
/// How often to unroll a loop, and then the loop that takes the iterations left over.
pub const FACTORS: [u32; 2] = [16, 4];
const LARGEST_LOOP: usize = 40;
/// In one iteration, for the larger factor.
const MOST_LOADS: usize = 3;

/// Returns whether it found any.
pub fn mark(function: Value) -> bool {
    let flow = Flow::of(function);
    let is_gather = |home: &&Loop| {
        // A check on the counter might be what keeps the next iteration's load in bounds.
        let is_on_data = |check: Test| comes_from_loads(check.condition, home, 8);
        let checks =
            Vec::from_iter(home.blocks.iter().filter_map(|&block| Test::check_at_end_of(block)));
        // `check_hoisting.rs` takes a fast path's checks out of an `if`.
        let is_inside_if = |block: Block| {
            let goes_on = |next: &Block| home.contains(*next) && !flow.goes_back(block, *next);
            checks.iter().all(Test::restarts) && block.terminator().successors().iter().all(goes_on)
        };
        let is_straight = |block| match Test::check_at_end_of(block) {
            Some(check) => is_on_data(check),
            None => home.latches == [block] || is_inside_if(block),
        };
        !checks.is_empty()
            && home.blocks.iter().copied().all(is_straight)
            && home.instructions().len() <= LARGEST_LOOP
            && exit_of(home).is_some_and(|exit| counts_singly(home, exit))
    };
    let loops = flow.loops();
    let loads: Vec<_> = loops.iter().filter(is_gather).flat_map(streamed_loads).collect();
    loads.iter().for_each(|load| load.set_metadata_flag(MAY_GO_EARLY));
    !loads.is_empty()
}

pub fn ask_for_unrolling(function: Value, factor: u32) {
    for home in Flow::of(function).loops() {
        let is_marked =
            home.header.instructions().iter().any(|load| load.has_metadata(MAY_GO_EARLY));
        let exit = Test::at_end_of(home.latches[0], |next| !home.contains(next));
        // A division is a call, and more copies of one would only take registers. So does each load that is under way,
        // and each `if` takes one of the few predicates.
        let opcodes = Vec::from_iter(home.instructions().iter().filter_map(|each| each.opcode()));
        let has_if =
            home.blocks.iter().any(|block| *block != home.header && !block.phis().is_empty());
        let is_heavy = has_if
            || opcodes
                .iter()
                .any(|each| matches!(each, Opcode::FDiv | Opcode::UDiv | Opcode::URem))
            || opcodes.iter().filter(|&&each| each == Opcode::Load).count() > MOST_LOADS;
        if is_marked
            && exit.is_some_and(|exit| counts_singly(&home, exit))
            && !(is_heavy && factor == FACTORS[0])
        {
            Unrolling::By(factor).attach_to(&home.back_edges());
        }
    }
}

/// A loop that has been unrolled counts in larger steps.
fn counts_singly(home: &Loop, exit: Test) -> bool {
    let step = |side| home.counter(split_offset(side).0).and_then(|(_, step)| step.as_i64());
    exit.comparisons().iter().any(|part| {
        part.instruction == exit.condition && step(part.left).is_some_and(|step| step.abs() == 1)
    })
}

/// Those that come before any check in their iteration, and step through a kernel's shared slice.
fn streamed_loads(home: &Loop) -> Vec<Value> {
    let function = home.header.function();
    let is_shared_slice = |base: Value| {
        let position = function.params().iter().position(|&param| param == base);
        function.is_kernel() && position.is_some_and(|index| function.is_read_only_param(index))
    };
    let is_streamed = |load: &Value| {
        load.is(Opcode::Load)
            && load.is_plain_access()
            && is_shared_slice(origin(load.operand(0), home))
            && steps_evenly(load.operand(0), home, 6)
    };
    home.header.instructions().into_iter().filter(is_streamed).collect()
}

/// Whether it changes between iterations only through what the iteration loads.
fn comes_from_loads(value: Value, home: &Loop, depth: u32) -> bool {
    let from_loads = |operand| comes_from_loads(operand, home, depth - 1);
    value.kind() != ValueKind::Instruction
        || !home.defines(value)
        || value.is(Opcode::Load)
        || depth > 0 && !value.is(Opcode::Phi) && value.operands().into_iter().all(from_loads)
}

fn origin(pointer: Value, home: &Loop) -> Value {
    let base = pointer.base_object();
    home.carried(base).map_or(base, |(start, _)| start.base_object())
}

pub fn steps_evenly(value: Value, home: &Loop, depth: u32) -> bool {
    use Opcode::*;
    let is_fixed = |value: &Value| !home.defines(*value);
    match value.opcode() {
        _ if value.kind() != ValueKind::Instruction || is_fixed(&value) => true,
        Some(Phi) => home.carried(value).is_some_and(|(_, next)| {
            (next.is(Gep) || next.is_sum())
                && next.operands().iter().all(|term| *term == value || is_fixed(term))
        }),
        Some(Gep | Add | Sub | Or | Mul | Shl | ZExt | SExt) if depth > 0 => {
            value.operands().into_iter().all(|operand| steps_evenly(operand, home, depth - 1))
        }
        _ => false,
    }
}
