//! Where libnvvm finds that a function returns an argument, it can use the argument for the result and
//! delete the call, with all that the function does.
//!
//! It may find that after optimisations of its own, so every result is hidden behind a choice that only
//! ptxas can see through.

use crate::llvm::{Builder, IntPredicate, Module, Opcode, Type};

pub fn hide(module: &Module) {
    let word = Type::int(32);
    for exit in module.instructions().into_iter().filter(|each| each.is(Opcode::Ret)) {
        if let [result] = exit.operands()[..]
            && !result.is_constant()
        {
            let builder = Builder::before(exit);
            let one = builder.pure_asm("mov.u32 $0, 1;", "=r", word, &[]);
            let always = builder.icmp(IntPredicate::Ne, one, word.zero());
            exit.set_operand(0, builder.select(always, result, result.ty().zero()));
        }
    }
}
