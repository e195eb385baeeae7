//! Uses of a static that its memory does not allow. Safe code can make them, through a type such as an atomic.

use crate::{
    analysis::report::Report,
    llvm::{Opcode, Ordering, Space, Value, ValueKind},
    nvptx::symbol::{BORROWABLE_COPY, readable},
};
use std::collections::HashSet;
use warpkiln_abi::symbols::{BORROWABLE, SCOPE};

pub fn check_constant(report: &mut Report, variable: Value) {
    if variable.ty().space() != Some(Space::Constant) {
        return;
    }
    // The host can write one that it can name, which is reason enough for a cell.
    let may_be_written =
        !variable.is_immutable() && variable.is_local() && variable.section().ends_with(BORROWABLE);
    // The optimiser may have split it in parts, which it names with suffixes.
    let path = readable(variable);
    let name = path.split('.').next().unwrap_or_default();
    for (site, kind) in uses(variable) {
        let fault = match kind {
            Use::Write => "a kernel cannot write it",
            Use::AtomicRead => "a GPU has no atomics there",
            Use::Escape if may_be_written => {
                "this passes on a reference through which it could be written"
            }
            Use::Escape | Use::Read => continue,
        };
        report.error(
            site,
            format!("`{name}` is in constant memory, and {fault}"),
            "remove `#[address_space(constant)]`; for a value that only the host sets, use `#[constant]`",
        );
    }
}

pub fn check_locals(report: &mut Report, kernel: Value) {
    for copy in kernel.blocks()[0]
        .instructions()
        .into_iter()
        .filter(|each| each.name().starts_with(BORROWABLE_COPY))
    {
        for (site, _) in uses(copy).into_iter().filter(|&(_, kind)| kind == Use::Escape) {
            let name = copy.name();
            report.error(
                site,
                format!(
                    "a reference to the {}` is passed on here, and could outlive its thread",
                    &name[..name.rfind('`').unwrap_or(0)]
                ),
                "pass the value, or make it a local variable of the kernel",
            );
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Read,
    AtomicRead,
    Write,
    /// The address goes where it cannot be followed.
    Escape,
}

/// Every use of an object's memory, through any pointer that is derived from its address.
fn uses(object: Value) -> Vec<(Value, Use)> {
    use Opcode::*;
    let (mut found, mut seen, mut pending) = (Vec::new(), HashSet::new(), vec![object]);
    while let Some(pointer) = pending.pop() {
        for user in pointer.users() {
            let is_operand = |index| user.operand(index) == pointer;
            let intrinsic =
                if user.kind() == ValueKind::Instruction { user.intrinsic() } else { None };
            let kind = match (user.opcode(), intrinsic) {
                (Some(Gep | AddrSpaceCast | Phi | Select), _) => None,
                (Some(Call), _) if user.callee().name().starts_with(SCOPE) => None,
                (Some(Load), _) if user.ordering() != Ordering::NotAtomic => Some(Use::AtomicRead),
                (Some(Store), _) if is_operand(0) => Some(Use::Escape),
                (Some(Store | AtomicRmw | CmpXchg), _) => {
                    Some(if user.operands()[1..].contains(&pointer) && !user.is(Store) {
                        Use::Escape
                    } else {
                        Use::Write
                    })
                }
                (_, Some(name)) if name.starts_with("mem") && is_operand(0) => Some(Use::Write),
                (Some(Load | ICmp), _) | (_, Some(_)) => Some(Use::Read),
                (Some(Call), _)
                    if !user.may_keep(pointer) && object.kind() != ValueKind::Variable =>
                {
                    Some(Use::Read)
                }
                _ => Some(Use::Escape),
            };
            match kind {
                Some(kind) => found.push((user, kind)),
                None => pending.extend(seen.insert(user).then_some(user)),
            }
        }
    }
    found
}
