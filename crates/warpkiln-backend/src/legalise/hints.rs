//! Markers for LLVM's optimiser, and spellings that are newer than libnvvm's parser.

use super::Site;
use crate::llvm::{Opcode, Type, Value};

pub fn rewrite(site: &Site) -> Option<Value> {
    let Site { builder, operands, .. } = site;
    match site.opcode {
        // A register always holds some value, so only a constant can be undefined.
        Opcode::Freeze if operands[0].is_uninitialised() => return Some(site.ty().zero()),
        Opcode::Freeze => return Some(operands[0]),
        Opcode::PtrToAddr => return Some(builder.to_bits(operands[0])),
        _ => {}
    }
    // `black_box` passes its address in "r", which in PTX is a 32-bit register.
    if site
        .instruction
        .inline_asm()
        .is_some_and(|asm| asm.text.is_empty() && asm.constraints == "r,~{memory}")
        && operands[0].ty().space().is_some()
    {
        return Some(builder.asm("", "l,~{memory}", Type::void(), operands));
    }
    Some(match &*site.intrinsic {
        "assume" | "experimental.noalias.scope.decl" | "donothing" | "sideeffect" | "prefetch" => {
            site.nothing()
        }
        "expect" | "expect.with.probability" => operands[0],
        "is.constant" => site.ty().zero(),
        "ptrmask" => {
            let address = builder.to_bits(operands[0]);
            builder.offset(operands[0], builder.sub(builder.and(address, operands[1]), address))
        }
        "debugtrap" => builder.asm("brkpt;", "", Type::void(), &[]),
        // LLVM upgrades `barrier0` to this, and libnvvm turns it into a call to nothing.
        "nvvm.barrier.cta.sync.aligned.all" if operands[0].is_zero() => {
            let barrier = site.call("llvm.nvvm.barrier0", Type::void(), &[]);
            barrier.callee().add_flags(&["convergent", "nounwind"]);
            barrier
        }
        _ => return None,
    })
}
