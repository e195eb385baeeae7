//! `freeze` stops poison from spreading. LLVM 7 cannot parse it, and has none of the optimisations that
//! made it necessary. The newer compiler has them, so it keeps the instruction.

use crate::{
    llvm::{Module, Opcode},
    print::Dialect,
};

pub fn remove(module: &Module, dialect: Dialect) {
    for freeze in
        module.instructions().into_iter().filter(|instruction| instruction.is(Opcode::Freeze))
    {
        let value = freeze.operand(0);
        if value.is_uninitialised() {
            freeze.replace_with(value.ty().zero());
        } else if value.is_constant() || dialect == Dialect::TypedPointers {
            freeze.replace_with(value);
        }
    }
}
