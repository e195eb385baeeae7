//! Makes one branch of checks that follow one another, as in a stencil or an unrolled loop. The loads between
//! them then start together, and can be merged.
//!
//! Only if that branch fails are the checks made one by one, so the same one panics. What is lost is the
//! plain stores before it, which the failed launch loses anyway.
//!
//! ```text
//! %a = icmp ult i64 %i, %len                %both = and i1 %a, %b
//! br i1 %a, label %next, label %panic.a     br i1 %both, label %next, label %one.by.one
//! %b = icmp ult i64 %j, %len
//! br i1 %b, label %rest, label %panic.b
//! ```

use super::{
    checks::{Test, all_of, split_offset},
    gathers::MAY_GO_EARLY,
};
use crate::{
    analysis::control_flow::Flow,
    llvm::{Block, Builder, IntPredicate::Ult, Opcode, Place, Type, Value, ValueKind},
    nvptx::symbol,
};
use std::collections::HashSet;

/// From this many indices at constant distances, only the lowest and the highest are compared.
const FEWEST_FOR_A_RANGE: usize = 3;
/// A longer wait between a check and its place would tie up registers.
const LONGEST_GAP: usize = 100;

/// Returns whether it changed anything.
pub fn merge(function: Value) -> bool {
    let (flow, mut merged) = (Flow::of(function), HashSet::new());
    for &block in &flow.blocks {
        let Some(first) = Test::check_at_end_of(block).filter(|_| !merged.contains(&block)) else {
            continue;
        };
        let run = gather(&flow, first);
        if run.len() > 1 {
            merged.extend(run.iter().map(|check| check.branch.block()));
            rewrite(&run);
        }
    }
    !merged.is_empty()
}

/// The checks from `first` on that can be made at its place. What they need is moved there.
fn gather(flow: &Flow, first: Test) -> Vec<Test> {
    let (mut run, mut passed, mut has_written) = (vec![first], HashSet::new(), false);
    while let Some(block) =
        run.last().map(|check| check.onward).filter(|&block| flow.predecessors(block).len() == 1)
    {
        let instructions = block.instructions();
        let Some(check) = Test::check_at_end_of(block) else { break };
        has_written |= instructions.iter().any(|&instruction| is_plain_write(instruction));
        let can_be_overtaken =
            |instruction: &Value| is_plain_write(*instruction) || has_no_effect(*instruction);
        if instructions.len() > LONGEST_GAP
            || !instructions.iter().all(can_be_overtaken)
            || has_written && !ignores_memory(check)
        {
            break;
        }
        passed.insert(block);
        let mut needed = Vec::new();
        if !inputs(check).into_iter().all(|input| collect(input, &passed, &mut needed)) {
            break;
        }
        needed.into_iter().for_each(|instruction| instruction.move_before(first.branch));
        run.push(check);
    }
    run
}

fn is_plain_write(instruction: Value) -> bool {
    instruction.is(Opcode::Store) && instruction.is_plain_access()
        || instruction.intrinsic().is_some_and(|name| name.starts_with("lifetime."))
}

fn has_no_effect(instruction: Value) -> bool {
    match instruction.opcode() {
        Some(Opcode::Load) => instruction.is_plain_access(),
        Some(Opcode::Call) => {
            let is_hint =
                |name: String| name == "assume" || name.starts_with("experimental.noalias");
            let is_pure_asm = instruction.inline_asm().is_some_and(|asm| !asm.has_side_effects);
            is_pure_asm
                || instruction.intrinsic().is_some_and(is_hint)
                || is_arithmetic(instruction)
        }
        Some(Opcode::Store | Opcode::Fence | Opcode::AtomicRmw | Opcode::CmpXchg | Opcode::Phi) => {
            false
        }
        _ => true,
    }
}

/// Whether it is sure to fail the launch, with a message that comes from numbers and constants alone.
fn ignores_memory(check: Test) -> bool {
    let is_fixed = |argument: Value| {
        argument.ty().space().is_none()
            || argument.base_object().kind() == ValueKind::Variable
                && argument.base_object().is_immutable()
    };
    let is_bare_panic = |call: Value| {
        let callee = call.callee();
        let is_cores = || {
            callee.has(Place::Function, "noreturn")
                && symbol::readable(callee).starts_with("core::")
        };
        callee.is_function()
            && (callee.name() == "llvm.trap" || is_cores())
            && call.arguments().into_iter().all(is_fixed)
    };
    check.way_out().flat_map(Block::instructions).all(|instruction| match instruction.opcode() {
        Some(Opcode::Phi | Opcode::Br | Opcode::Unreachable) => true,
        _ => {
            is_arithmetic(instruction) || instruction.is(Opcode::Call) && is_bare_panic(instruction)
        }
    })
}

/// Whether it is cheap, and harmless for any operands.
pub fn is_arithmetic(instruction: Value) -> bool {
    use Opcode::*;
    match instruction.opcode() {
        Some(
            Add | Sub | Mul | Shl | LShr | AShr | And | Or | Xor | Trunc | ZExt | SExt | ICmp
            | Select | Freeze | Gep | ExtractValue,
        ) => true,
        Some(Call) => instruction.intrinsic().is_some() && instruction.callee().is_speculatable(),
        _ => false,
    }
}

/// The condition, and all that the panic uses.
fn inputs(check: Test) -> Vec<Value> {
    let (mut inputs, mut from) = (vec![check.condition], check.branch.block());
    for block in check.way_out() {
        for instruction in block.instructions() {
            match instruction.is(Opcode::Phi) {
                true => inputs.push(instruction.incoming_from(from)),
                false => inputs.extend(instruction.operands()),
            }
        }
        from = block;
    }
    inputs
}

/// Lists, operands first, the instructions in `passed` that make `value`. Fails if one cannot move.
fn collect(value: Value, passed: &HashSet<Block>, needed: &mut Vec<Value>) -> bool {
    if value.kind() != ValueKind::Instruction
        || !passed.contains(&value.block())
        || needed.contains(&value)
    {
        return true;
    }
    let can_move = (is_arithmetic(value) || value.has_metadata(MAY_GO_EARLY))
        && value.operands().into_iter().all(|operand| collect(operand, passed, needed));
    needed.push(value);
    can_move
}

fn rewrite(run: &[Test]) {
    let (head, onward) = (run[0].branch.block(), run[0].onward);
    let (all_pass, is_exact) = all_pass(&Builder::before(run[0].branch), run);
    // The general body finds out which one fails.
    if run.iter().all(Test::restarts) {
        run[0].pass_if(all_pass);
        return run[1..].iter().for_each(|check| check.pass_if(Type::int(1).all_ones()));
    }
    let singly: Vec<_> = run.iter().map(|_| head.function().append_block()).collect();
    for (index, (check, &block)) in run.iter().zip(&singly).enumerate() {
        let builder = Builder::before(check.branch);
        check.otherwise.replace_predecessor(check.branch.block(), block);
        if index == 0 {
            builder.branch(all_pass, onward, block);
        } else {
            builder.jump(check.onward);
        }
        builder.move_to(block);
        match singly.get(index + 1).copied().or((!is_exact).then_some(onward)) {
            Some(next) if check.passes_if => builder.branch(check.condition, next, check.otherwise),
            Some(next) => builder.branch(check.condition, check.otherwise, next),
            None => builder.jump(check.otherwise),
        }
        check.branch.erase();
    }
}

/// What is true only if all pass, and whether it is always true then.
fn all_pass(builder: &Builder, run: &[Test]) -> (Value, bool) {
    // The base, the length, and the offset from that base.
    let as_index = |check: &Test| {
        let whole =
            check.comparisons().into_iter().find(|part| part.instruction == check.condition)?;
        let (index, length) = match whole.predicate {
            Ult => (whole.left, whole.right),
            other if other.swapped() == Ult => (whole.right, whole.left),
            _ => return None,
        };
        let (base, offset) = split_offset(index);
        Some(((base, length), offset))
    };
    let indices: Vec<_> = run.iter().map(as_index).collect();
    let (mut terms, mut ranges, mut is_exact) = (Vec::new(), HashSet::new(), true);
    for (check, own) in run.iter().zip(&indices) {
        let kin = || {
            indices
                .iter()
                .flatten()
                .filter(|(key, _)| own.is_some_and(|(own, _)| own == *key))
                .map(|&(_, offset)| offset)
        };
        match (own, kin().min(), kin().max()) {
            (&Some(((base, length), _)), Some(lowest), Some(highest))
                if kin().count() >= FEWEST_FOR_A_RANGE =>
            {
                if ranges.insert((base, length)) {
                    let (first, extent) = (
                        builder.add(base, base.ty().constant(lowest as u64)),
                        highest.abs_diff(lowest),
                    );
                    // Indices with a gap between them could wrap around, and all pass.
                    is_exact &= kin().collect::<HashSet<_>>().len() as u64 > extent;
                    let extent = base.ty().constant(extent);
                    let room = builder.select(
                        builder.icmp(Ult, extent, length),
                        builder.sub(length, extent),
                        base.ty().zero(),
                    );
                    terms.push(builder.icmp(Ult, first, room));
                }
            }
            _ => terms.push(builder.xor(check.condition, Type::int(1).constant(!check.passes_if))),
        }
    }
    // A `freeze` would cost the indices their `nsw`.
    (all_of(builder, terms), is_exact)
}
