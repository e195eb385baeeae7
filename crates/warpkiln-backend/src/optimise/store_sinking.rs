//! Keeps an output element in a register while a kernel updates it, and stores it once. LLVM will not move a store
//! past a check, though a launch that panics loses its stores anyway. With no store before them, checks can restart.
//!
//! ```text
//! *y = 0;                                   sum = 0;
//! for k in … { if … { *y += … } }           for k in … { if … { sum += … } }
//!                                           *y = sum;
//! ```

use super::{checks::only_panics, fast_path::has_effect};
use crate::{
    analysis::control_flow::Flow,
    llvm::{Block, Builder, Module, Opcode, Type, Value, ValueKind},
};
use std::collections::BTreeMap;

/// Returns whether it changed anything. The new variables are left for `sroa`.
pub fn apply(module: &Module, kernel: Value) -> bool {
    let Some((element, fields)) = fields_of_only_element(module, kernel) else { return false };
    let mut has_changed = false;
    for (offset, (ty, accesses)) in fields {
        let flow = Flow::of(kernel);
        let stores = Vec::from_iter(accesses.iter().copied().filter(|each| each.is(Opcode::Store)));
        let [first, _, ..] = stores[..] else { continue };
        let follows = |block: Block| flow.dominates(first.block(), block);
        let repeats = flow.loops().iter().any(|home| home.defines(first));
        if repeats || !stores.iter().all(|store| follows(store.block())) {
            continue;
        }
        let alignment = first.alignment();
        let variable = Builder::before(kernel.instructions()[0]).alloca(ty);
        for &access in
            accesses.iter().skip_while(|&&each| each != first).filter(|each| follows(each.block()))
        {
            access.set_operand(access.is(Opcode::Store).into(), variable);
            access.set_alignment(1);
        }
        let write_back = |builder: &Builder| {
            let address = builder.inner_offset(element, Type::int(64).constant(offset as u64));
            builder.store(builder.load(ty, variable), address)
        };
        // A panic's message may show the element.
        let reads = |block: Block| {
            accesses.iter().any(|each| each.block() == block)
                || !block.terminator().is(Opcode::Unreachable)
        };
        for &block in flow.blocks.iter().filter(|&&block| follows(block)) {
            let end = block.terminator();
            if end.is(Opcode::Ret) {
                write_back(&Builder::before(end)).set_alignment(alignment);
            }
            let edges =
                (0..).zip(end.successors()).filter(|&(_, next)| !follows(next) && reads(next));
            for (index, next) in edges {
                let between = kernel.append_block();
                let builder = Builder::at_end(between);
                write_back(&builder).set_alignment(alignment);
                builder.jump(next);
                end.set_successor(index, between);
                next.replace_predecessor(block, between);
            }
        }
        has_changed = true;
    }
    has_changed
}

type Fields = BTreeMap<i64, (Type, Vec<Value>)>;

/// The accesses at each offset, in order, if those to one element are all that could see a store come late.
fn fields_of_only_element(module: &Module, kernel: Value) -> Option<(Value, Fields)> {
    let (flow, params) = (Flow::of(kernel), kernel.params());
    let is_apart = |object: Value| match params.iter().position(|&param| param == object) {
        Some(index) => kernel.is_read_only_param(index) || kernel.by_value_type(index).is_some(),
        None => {
            object.is(Opcode::Alloca)
                || object.kind() == ValueKind::Variable && object.is_immutable()
        }
    };
    let (mut element, mut fields) = (None, Fields::new());
    for each in flow.blocks.iter().flat_map(|block| block.instructions()) {
        let (pointer, ty) = match each.opcode()? {
            Opcode::Load => (each.operand(0), each.ty()),
            Opcode::Store => (each.operand(1), each.operand(0).ty()),
            // Two edges to one block could not be told apart.
            Opcode::Switch => return None,
            Opcode::Br if matches!(each.successors()[..], [a, b] if a == b) => return None,
            _ if each.intrinsic().is_some_and(|name| name.starts_with("mem")) => return None,
            _ if has_effect(each) && !only_panics(each.block()) => return None,
            _ => continue,
        };
        if !each.is_plain_access() {
            return None;
        } else if !is_apart(pointer.base_object()) {
            let (base, offset) = without_offset(module, pointer);
            let field = fields.entry(offset).or_insert((ty, Vec::new()));
            (*element.get_or_insert(base) == base && field.0 == ty).then(|| field.1.push(each))?;
        }
    }
    let ends = fields.iter().map(|(offset, (ty, _))| offset + module.size_of(*ty) as i64);
    let is_disjoint = ends.zip(fields.keys().skip(1)).all(|(end, &next)| end <= next);
    let element = element.filter(|element| element.base_object().kind() == ValueKind::Argument)?;
    let is_fixed = !flow.loops().iter().any(|home| home.defines(element));
    (is_disjoint && is_fixed && !escapes(element.base_object())).then_some((element, fields))
}

fn without_offset(module: &Module, pointer: Value) -> (Value, i64) {
    let operands = if pointer.is(Opcode::Gep) { pointer.operands() } else { Vec::new() };
    let [base, index] = operands[..] else { return (pointer, 0) };
    let Some(index) = index.as_i64() else { return (pointer, 0) };
    let (base, offset) = without_offset(module, base);
    (base, offset.wrapping_add(index.wrapping_mul(module.size_of(pointer.element_type()) as i64)))
}

/// Whether anything but this function's own loads and stores could use the memory.
fn escapes(pointer: Value) -> bool {
    pointer.users().into_iter().any(|user| match user.opcode() {
        Some(Opcode::Load | Opcode::ICmp) => false,
        Some(Opcode::Store) => user.operand(0) == pointer,
        Some(Opcode::Gep) => escapes(user),
        // LLVM 23 says that a pointer is not null by handing it to `llvm.assume`.
        Some(Opcode::Call) => user.intrinsic().as_deref() != Some("assume"),
        _ => true,
    })
}
