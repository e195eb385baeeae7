//! Gives a small kernel a second body for the usual launch: one-dimensional, with a thread for each element, and
//! with lengths and indices that fit 32 bits.
//!
//! Until a thread has had any effect, it can still start again in the general body. So in the fast path a failed
//! check does only that, and the general body does the panicking. A guess about a value is one more such check.
//!
//! ```text
//! %i = usually(%rank, %x, %is_line)         br i1 %is_line, label %fast, label %restart
//! %ok = icmp ult i64 %i, %len             fast:
//! br i1 %ok, label %body, label %panic      %ok = icmp ult i64 %x, %len
//!                                           br i1 %ok, label %body, label %restart
//!                                         restart:
//!                                           call void @kernel.general(...)
//! ```
//!
//! The general body is a function, as ptxas would otherwise load and keep its values in the fast path too. Until
//! [`join`] it counts as a kernel, and a restart is a call that never returns, which other passes take for a panic.

use super::{
    check_merging::is_arithmetic,
    checks::{Test, only_panics},
    cloning,
    loop_versioning::meets_other_threads,
};
use crate::{
    analysis::{control_flow::Flow, stack::size_of_variable},
    llvm::{Block, Builder, Linkage, Module, Opcode, Place, Type, Value, ValueKind},
    nvptx::{launch::Launches, symbol::GENERAL_BODY},
};
use std::collections::{HashMap, HashSet};
use warpkiln_abi::symbols::{READ_ONLY, USUALLY};

const RESTART: &str = "warpkiln.restart";
/// A larger kernel spends little of its time on indices, and would take long to compile twice.
const LARGEST_KERNEL: usize = 1500;
/// Both bodies' variables are on the stack at once.
const LARGEST_FRAME: u64 = 128;
/// Structs among the parameters reach the general body in registers.
const LARGEST_STRUCTS: u64 = 128;

/// Makes the kernel itself the fast path, and returns its general body.
pub fn split(module: &Module, kernel: Value, launches: &Launches) -> Option<Value> {
    let (instructions, params) = (kernel.instructions(), kernel.params());
    let has_check = kernel.blocks().into_iter().any(|block| Test::check_at_end_of(block).is_some());
    let choices = Vec::from_iter(instructions.iter().copied().filter(|&each| calls(each, USUALLY)));
    let frame: u64 = instructions.iter().map(|&each| size_of_variable(module, each)).sum();
    let structs: u64 = (0..params.len())
        .filter_map(|index| Some(module.size_of(kernel.by_value_type(index)?)))
        .sum();
    let is_small = instructions.len() <= LARGEST_KERNEL
        && frame <= LARGEST_FRAME
        && structs <= LARGEST_STRUCTS;
    if !launches.get(&kernel.name())?.grid_constants.is_empty()
        || !is_small
        || !has_check && choices.is_empty()
    {
        return None;
    }
    let general = module.add_function(&(kernel.name() + GENERAL_BODY), kernel.value_type());
    general.make_kernel();
    general.copy_attributes(Place::Function, kernel, Place::Function, &["convergent", "nounwind"]);
    for place in (0..params.len()).map(Place::Param) {
        general.copy_attributes(
            place,
            kernel,
            place,
            &["noalias", "readonly", "nonnull", "noundef", "align"],
        );
    }
    cloning::copy(
        &kernel.blocks(),
        general,
        &mut params.into_iter().zip(general.params()).collect(),
    );

    guard_start(module, kernel, |builder| {
        let (mut hoisted, mut is_usual) = (HashMap::new(), Type::int(1).all_ones());
        let conditions = Vec::from_iter(
            choices.iter().map(|choice| hoist(builder, choice.operand(2), &mut hoisted)),
        );
        for (choice, holds) in choices.into_iter().zip(conditions) {
            is_usual = holds.map_or(is_usual, |holds| builder.and(is_usual, holds));
            choice.replace_with(choice.operand(holds.is_some().into()));
        }
        builder.freeze(is_usual)
    });
    Some(general)
}

/// Every choice that is left takes its general value. Returns the functions that had one.
pub fn settle_choices(module: &Module) -> Vec<Value> {
    let choices = module.calls_of(USUALLY);
    let functions: HashSet<_> = choices.iter().map(|choice| choice.parent_function()).collect();
    choices.into_iter().for_each(|choice| choice.replace_with(choice.operand(0)));
    module.functions().into_iter().filter(|function| functions.contains(function)).collect()
}

/// A copy of `value` at the builder, if it is the same for all threads and needs no memory.
pub fn hoist(
    builder: &Builder,
    value: Value,
    done: &mut HashMap<Value, Option<Value>>,
) -> Option<Value> {
    if value.kind() != ValueKind::Instruction {
        return Some(value);
    } else if let Some(&known) = done.get(&value) {
        return known;
    }
    let mut copy = || {
        if calls(value, USUALLY) {
            let side = hoist(builder, value.operand(2), done).is_some();
            return hoist(builder, value.operand(side.into()), done);
        }
        let operands = can_move(value)
            .then(|| value.operands())?
            .into_iter()
            .map(|each| hoist(builder, each, done));
        let (operands, copy) = (operands.collect::<Option<Vec<_>>>()?, builder.duplicate(value));
        (0..).zip(operands).for_each(|(index, operand)| copy.set_operand(index, operand));
        Some(copy)
    };
    let copy = copy();
    done.insert(value, copy);
    copy
}

fn can_move(value: Value) -> bool {
    match (value.intrinsic(), value.inline_asm()) {
        (Some(name), _) if name.starts_with("nvvm.") => {
            name.contains(".ntid.") || name.contains(".nctaid.")
        }
        (_, Some(asm)) => asm.text.starts_with("cvt.") && !asm.has_side_effects,
        _ if value.is(Opcode::UDiv) || value.is(Opcode::URem) => {
            value.operand(1).as_u64() > Some(0)
        }
        _ => is_arithmetic(value),
    }
}

/// Whether [`hoist`] can copy it, now that the choices are settled.
pub fn is_uniform(value: Value) -> bool {
    let (mut pending, mut seen) = (vec![value], HashSet::new());
    while let Some(value) = pending.pop() {
        if value.kind() == ValueKind::Instruction && seen.insert(value) {
            if !can_move(value) {
                return false;
            }
            pending.extend(value.operands());
        }
    }
    true
}

/// The places in a fast path from which a thread can still start again.
pub struct Restartable {
    /// Those that no path reaches after an effect.
    clean_blocks: HashSet<Block>,
}

impl Restartable {
    pub fn of(kernel: Value) -> Self {
        let (flow, mut clean_blocks) = (Flow::of(kernel), HashSet::new());
        let working = flow.blocks.iter().copied().filter(|&block| !only_panics(block));
        // A thread that left alone would wait at the general body's barriers, and the others at these.
        if !working.flat_map(Block::instructions).any(meets_other_threads) {
            clean_blocks.extend(&flow.blocks);
            let mut pending = flow.blocks.clone();
            pending.retain(|block| block.instructions().into_iter().any(has_effect));
            while let Some(block) = pending.pop() {
                let next = block.terminator().successors().into_iter();
                pending.extend(next.filter(|next| clean_blocks.remove(next)));
            }
        }
        Self { clean_blocks }
    }

    /// Whether a thread can restart just before this instruction.
    pub fn allows(&self, instruction: Value) -> bool {
        let mut before =
            instruction.block().instructions().into_iter().take_while(|&each| each != instruction);
        self.clean_blocks.contains(&instruction.block()) && !before.any(has_effect)
    }
}

/// Whether running it twice could be told from running it once.
pub fn has_effect(instruction: Value) -> bool {
    let is_variable = |pointer: Value| pointer.base_object().is(Opcode::Alloca);
    match instruction.opcode() {
        Some(Opcode::Load) => !instruction.is_plain_access(),
        Some(Opcode::Store) => {
            !instruction.is_plain_access() || !is_variable(instruction.operand(1))
        }
        Some(Opcode::Fence | Opcode::AtomicRmw | Opcode::CmpXchg) => true,
        Some(Opcode::Call) => match (instruction.intrinsic(), instruction.inline_asm()) {
            (Some(name), _) if name.starts_with("mem") => !is_variable(instruction.operand(0)),
            (Some(name), _)
                if ["lifetime.", "assume", "experimental.noalias"]
                    .iter()
                    .any(|hint| name.starts_with(hint)) =>
            {
                false
            }
            (_, Some(asm)) => asm.has_side_effects,
            _ => !(instruction.callee().is_function() && instruction.callee().accesses_no_memory()),
        },
        _ => false,
    }
}

/// Has each check that can restart do so, in place of panicking.
pub fn redirect_checks(module: &Module, kernel: Value) {
    let restartable = Restartable::of(kernel);
    let checks = Vec::from_iter(kernel.blocks().into_iter().filter_map(Test::check_at_end_of));
    let target = restart(module, kernel);
    for check in checks.into_iter().filter(|check| restartable.allows(check.branch)) {
        check.otherwise.replace_predecessor(check.branch.block(), None);
        check.branch.set_successor(check.passes_if.into(), target);
    }
}

/// Restarts at once unless the condition holds. It must be the same for all threads.
pub fn guard_start(module: &Module, kernel: Value, condition: impl FnOnce(&Builder) -> Value) {
    let entry = kernel.blocks()[0];
    let code =
        Vec::from_iter(entry.instructions().into_iter().filter(|each| !each.is(Opcode::Alloca)));
    let rest = Block::gathering(kernel, &code);
    rest.terminator()
        .successors()
        .into_iter()
        .for_each(|next| next.replace_predecessor(entry, rest));
    let builder = Builder::at_end(entry);
    builder.branch(condition(&builder), rest, restart(module, kernel));
}

/// Likewise just before `next`, which is not in the first block.
pub fn guard(module: &Module, next: Value, condition: impl FnOnce(&Builder) -> Value) {
    let (builder, rest, kernel) = (Builder::before(next), next.block(), next.parent_function());
    let holds = condition(&builder);
    // The first half moves, since the `phi`s after the second could only be made anew.
    let first_half =
        Vec::from_iter(rest.instructions().into_iter().take_while(|&each| each != next));
    let branches = Vec::from_iter(kernel.blocks().into_iter().map(Block::terminator));
    let head = Block::gathering(kernel, &first_half);
    for branch in branches {
        let edges = (0..).zip(branch.successors()).filter(|&(_, to)| to == rest);
        edges.for_each(|(index, _)| branch.set_successor(index, head));
    }
    builder.move_to(head);
    builder.branch(holds, rest, restart(module, kernel));
}

pub fn restart(module: &Module, kernel: Value) -> Block {
    let (block, function) =
        (kernel.append_block(), module.declare(RESTART, Type::function(Type::void(), &[])));
    function.add_flags(&["noreturn", "nounwind", "cold"]);
    let builder = Builder::at_end(block);
    builder.call(function, &[]);
    builder.unreachable();
    block
}

pub fn restarts(block: Block) -> bool {
    block.instructions().into_iter().any(|instruction| calls(instruction, RESTART))
}

/// Makes an ordinary function of the general body, and has each restart call it.
pub fn join(module: &Module, kernel: Value, general: Value) {
    let restarts =
        Vec::from_iter(kernel.instructions().into_iter().filter(|&each| calls(each, RESTART)));
    if restarts.is_empty() {
        return general.delete();
    }
    let (way_out, params) = (kernel.append_block(), kernel.params());
    for call in restarts {
        Builder::before(call).jump(way_out);
        call.block().terminator().erase();
        call.erase();
    }
    // Taking a struct parameter's address would have every thread copy it to the stack.
    let builder = Builder::at_end(way_out);
    let words_of = |index: usize| {
        let size = kernel.param_alignment(index).clamp(1, 8);
        let offsets = (0..module.size_of(kernel.by_value_type(index)?)).step_by(size as usize);
        Some(Vec::from_iter(
            offsets.map(|offset| (Type::int(8 * size), Type::int(64).constant(offset))),
        ))
    };
    let passed = |(index, &param): (usize, &Value)| match words_of(index) {
        Some(words) => words
            .into_iter()
            .map(|(ty, at)| builder.load(ty, builder.inner_offset(param, at)))
            .collect(),
        None => vec![param],
    };
    let arguments = Vec::from_iter(params.iter().enumerate().flat_map(passed));
    let types = Vec::from_iter(arguments.iter().map(|argument| argument.ty()));
    let function = module.add_function("", Type::function(Type::void(), &types));
    function.set_linkage(Linkage::Internal);
    function.add_flags(&["noinline", "convergent", "nounwind"]);
    function.take_body(general);
    builder.ret(builder.call(function, &arguments));

    let (inside, mut received) =
        (Builder::before(function.instructions()[0]), function.params().into_iter());
    let mut next = || received.next().expect("one for each argument");
    for (index, param) in general.params().into_iter().enumerate() {
        param.replace_uses_with(match words_of(index).zip(kernel.by_value_type(index)) {
            Some((words, ty)) => {
                let copy = inside.alloca(ty);
                copy.set_alignment(kernel.param_alignment(index).max(1));
                words
                    .into_iter()
                    .for_each(|(_, at)| _ = inside.store(next(), inside.inner_offset(copy, at)));
                copy
            }
            None if kernel.is_read_only_param(index) => {
                let marker = module.declare(READ_ONLY, Type::function(param.ty(), &[param.ty()]));
                marker.make_pure();
                inside.call(marker, &[next()])
            }
            None => next(),
        });
    }
    general.give_place_to(function);
    module.run_passes_on([kernel, function], "sroa,simplifycfg");
}

fn calls(instruction: Value, name: &str) -> bool {
    instruction.is(Opcode::Call)
        && instruction.callee().is_function()
        && instruction.callee().name() == name
}
