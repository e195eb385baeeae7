//! Has each thread of a streaming kernel prefetch, into the L2 cache, what a thread of a later block will load.
//!
//! A thread that loads a few bytes spends most of its life waiting for them, and a full GPU of such threads has too
//! few bytes on their way to use all of the memory's bandwidth. From the cache, the wait is a third as long.
//!
//! ```text
//! %x = load float, ptr %a.i                 %x = load float, ptr %a.i
//!                                           if %i + %ahead < %len: prefetch.L2 [%a + 4 * (%i + %ahead)]
//! ```

use super::{
    fast_path::{has_effect, is_uniform},
    intervals::operation,
};
use crate::{
    analysis::control_flow::Flow,
    llvm::{Builder, Module, Opcode, Type, Value, ValueKind},
    nvptx::launch::Launches,
};

/// How far ahead, for each multiprocessor. It is more than one's threads load at a time, and well within its share
/// of the cache on every GPU.
const BYTES_AHEAD: u64 = 12 << 10;
/// Threads that load more than this from each array keep the memory busy as they are.
const MOST_BYTES: u64 = 12;
/// A thread that computes more than about so many instructions is bound by those, and a prefetch only adds to them.
const MOST_WORK: usize = 50;
/// More streams could push each other out of a small cache.
const MOST_STREAMS: usize = 4;
const DEEPEST: u32 = 16;
const PREFETCH: &str = "{ .reg .pred p; setp.lt.u32 p, ${1}, ${2}; @p prefetch.L2 [${0}]; }";

pub fn add(module: &Module, kernel: Value, launches: &Launches) {
    let (flow, params) = (Flow::of(kernel), kernel.params());
    let loops = flow.loops();
    let once = flow.blocks.iter().filter(|&&block| !loops.iter().any(|home| home.contains(block)));
    let mut loads = Vec::from_iter(once.flat_map(|block| block.instructions()));
    if loops.is_empty() && loads.iter().copied().map(work).sum::<usize>() > MOST_WORK {
        return;
    }
    loads.retain(|each| each.is(Opcode::Load) && each.is_plain_access());
    let stream = |&slice: &usize| {
        let own = loads.iter().filter_map(|&load| {
            let (address, index) = element_of(load.operand(0), params[slice])?;
            let size = module.size_of(address.element_type());
            let is_stream =
                (1..=MOST_BYTES).contains(&(step_along_x(index, DEEPEST)?.unsigned_abs() * size));
            is_stream.then_some((load, address.element_type(), index, slice))
        });
        // A stencil's loads all lead to the same lines. Of those on different paths, the last is rarely for an edge.
        let own = Vec::from_iter(own);
        let on_its_path =
            |block| own.iter().filter(|other| flow.dominates(other.0.block(), block)).count();
        own.iter().copied().max_by_key(|each| on_its_path(each.0.block()))
    };
    let streams = Vec::from_iter(launches[&kernel.name()].slices.iter().filter_map(stream));
    for &(load, element, index, slice) in streams.iter().filter(|_| streams.len() <= MOST_STREAMS) {
        // After the thread's own loads have started, and before it waits for them.
        let mut later = load.block().instructions().into_iter().skip_while(|&each| each != load);
        let place = later.find(|&each| has_effect(each)).unwrap_or(load.block().terminator());
        let (builder, word) = (Builder::before(place), Type::int(32));
        let multiprocessors = builder.pure_asm("mov.u32 ${0}, %nsmid;", "=r", word, &[]);
        let distance =
            builder.mul(multiprocessors, word.constant(BYTES_AHEAD / module.size_of(element)));
        // With only the low halves, it is still within the slice.
        let (ahead, length) = (
            builder.add(builder.resize(index, 32), distance),
            builder.resize(params[slice + 1], 32),
        );
        let address = builder.element_address(element, params[slice], &[builder.resize(ahead, 64)]);
        builder.asm(PREFETCH, "l,r,r", Type::void(), &[address, ahead, length]);
    }
}

/// Roughly what it takes of a thread's own instructions.
pub fn work(instruction: Value) -> usize {
    use Opcode::*;
    match instruction.opcode() {
        Some(FDiv | UDiv | URem | SDiv | SRem) if !instruction.operand(1).is_constant() => 8,
        Some(Call)
            if instruction.callee().is_function()
                && instruction.intrinsic().is_none()
                && instruction.callee().accesses_no_memory() =>
        {
            8
        }
        Some(Call) => usize::from(instruction.ty() != Type::void() && !is_uniform(instruction)),
        Some(ZExt | SExt | Trunc | BitCast | Freeze | Phi | Br | Ret | Unreachable) => 0,
        _ => usize::from(!is_uniform(instruction)),
    }
}

/// The `getelementptr` that finds the element in `slice` that this points into, and its index.
fn element_of(pointer: Value, slice: Value) -> Option<(Value, Value)> {
    let [base, index] = pointer.is(Opcode::Gep).then(|| pointer.operands())?[..] else {
        return None;
    };
    if base == slice {
        Some((pointer, index))
    } else {
        element_of(base, slice).filter(|_| index.is_constant())
    }
}

/// How much a value grows from one thread to the next along x, but for clamping. `None` if it does not grow evenly.
fn step_along_x(value: Value, depth: u32) -> Option<i64> {
    use Opcode::*;
    if value.kind() != ValueKind::Instruction {
        return Some(0);
    }
    let (operands, depth) = (value.operands(), depth.checked_sub(1)?);
    let of = |index: usize| step_along_x(operands[index], depth);
    let either = |a: i64, b: i64| (a == b || a == 0 || b == 0).then_some(a | b);
    match value.opcode()? {
        _ if value.is_sum() => of(0)?.checked_add(of(1)?),
        Sub => of(0)?.checked_sub(of(1)?),
        Mul if operands[1].as_i64().is_some() => of(0)?.checked_mul(operands[1].as_i64()?),
        Shl if matches!(operands[1].as_u64(), Some(..16)) => {
            of(0)?.checked_mul(1 << operands[1].as_u64()?)
        }
        ZExt | SExt | Trunc | Freeze | UiToFp | SiToFp => of(0),
        // A row's number seldom changes, and a column's grows as the thread's does. So does a scaled coordinate, roughly.
        UDiv | SDiv if of(1)? == 0 => of(0).map(|_| 0),
        URem | SRem if of(1)? == 0 && depth + 2 < DEEPEST => of(0),
        FMul | FAdd | FSub => either(of(0)?, of(1)?),
        Call if operation(value).is_some_and(|name| name.starts_with("fpto")) => of(0),
        And if operands[1].as_u64() >= Some(i32::MAX as u64) => of(0),
        Select => either(of(1)?, of(2)?),
        Call if operation(value).is_some_and(|name| name != "abs") => either(of(0)?, of(1)?),
        Call if value.intrinsic().is_some_and(|name| name.ends_with(".tid.x")) => Some(1),
        Load | Phi => None,
        _ => (0..operands.len()).all(|index| of(index) == Some(0)).then_some(0),
    }
}
