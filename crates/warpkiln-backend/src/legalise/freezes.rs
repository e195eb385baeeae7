//! `freeze` makes one fixed value of `undef` or poison. The newer compiler keeps it. LLVM 7 cannot parse it, and
//! without it could give each use a different value.
//!
//! ```llvm
//! %fixed = freeze i32 %x                    %fixed = call i32 asm "", "=r,0"(i32 %x)
//! ```
//!
//! The optimiser cannot see through that, and it costs no instruction. If `%x` is undefined, the register that
//! stands for it is never written, and `ptx/unset_registers.rs` sets it.

use crate::{
    llvm::{Builder, Module, Opcode, Type, TypeKind, Value, ValueKind},
    nvptx::Dialect,
};

/// How far back a value is followed to show that it is defined.
const DEEPEST: u32 = 6;

pub fn remove(module: &Module, dialect: Dialect) {
    for freeze in
        module.instructions().into_iter().filter(|instruction| instruction.is(Opcode::Freeze))
    {
        let value = freeze.operand(0);
        if value.is_uninitialised() {
            freeze.replace_with(value.ty().zero());
        } else if value.is_constant() && is_defined(value, DEEPEST) {
            freeze.replace_with(value);
        } else if dialect == Dialect::TypedPointers {
            let is_needless = is_defined(value, DEEPEST) || only_decides_once(freeze);
            freeze.replace_with(if is_needless {
                value
            } else {
                hidden(&Builder::before(freeze), value)
            });
        }
    }
}

fn is_defined(value: Value, depth: u32) -> bool {
    use Opcode::*;
    let from_defined =
        || depth > 0 && value.operands().into_iter().all(|operand| is_defined(operand, depth - 1));
    match (value.kind(), value.opcode()) {
        (ValueKind::Undef | ValueKind::Poison, _) => false,
        (ValueKind::Argument, _) => value.parent_function().is_kernel(),
        (ValueKind::Instruction, Some(Add | Sub | Mul | Gep)) => {
            value.flags().is_empty() && from_defined()
        }
        (ValueKind::Instruction, Some(And | Or | Xor | ICmp | Select | Trunc | ZExt | SExt)) => {
            from_defined()
        }
        (ValueKind::Instruction, Some(Load)) => value.has_metadata("noundef"),
        (ValueKind::Instruction, Some(Call)) => {
            value.intrinsic().is_some_and(|name| name.starts_with("nvvm.read.ptx.sreg."))
        }
        (ValueKind::Instruction, _) => false,
        (ValueKind::Expression, _) => true,
        _ => from_defined(),
    }
}

/// A condition that leads to one branch is read once, and in LLVM 7 a branch on `undef` just takes either side.
fn only_decides_once(condition: Value) -> bool {
    let [user] = condition.users()[..] else { return false };
    condition.ty() == Type::int(1)
        && (user.is(Opcode::Br)
            || matches!(user.opcode(), Some(Opcode::And | Opcode::Or | Opcode::Select))
                && only_decides_once(user))
}

fn hidden(builder: &Builder, value: Value) -> Value {
    let through = |word: Value, constraints| builder.pure_asm("", constraints, word.ty(), &[word]);
    let ty = value.ty();
    if matches!(ty.kind(), TypeKind::Struct { .. } | TypeKind::Array(..) | TypeKind::Vector(..)) {
        let members: Vec<_> =
            builder.unpack(value).into_iter().map(|member| hidden(builder, member)).collect();
        return builder.pack(ty, &members);
    }
    let bits = builder.to_bits(value);
    let fixed = match ty.bits() {
        ..=32 => through(builder.resize(bits, 32), "=r,0"),
        33..=64 => through(builder.resize(bits, 64), "=l,0"),
        _ => builder.join(
            &builder
                .split(bits, 64)
                .into_iter()
                .map(|word| through(word, "=l,0"))
                .collect::<Vec<_>>(),
        ),
    };
    builder.bits_as(fixed, ty)
}
