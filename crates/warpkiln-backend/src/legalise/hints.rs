//! Markers for LLVM's optimiser, and spellings that are newer than libnvvm's parser.

use super::Site;
use crate::llvm::{Module, Opcode, Type, Value};
use warpkiln_abi::symbols::READ_ONLY;

pub fn rewrite(site: &Site) -> Option<Value> {
    let Site { builder, operands, .. } = site;
    if site.opcode == Opcode::PtrToAddr {
        return Some(builder.to_bits(operands[0]));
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
        "assume"
        | "experimental.noalias.scope.decl"
        | "donothing"
        | "sideeffect"
        | "prefetch"
        | "fake.use"
        | "invariant.end" => site.nothing(),
        "expect"
        | "expect.with.probability"
        | "arithmetic.fence"
        | "launder.invariant.group"
        | "strip.invariant.group" => operands[0],
        "invariant.start" => site.ty().undef(),
        "ubsantrap" => site.call("llvm.trap", Type::void(), &[]),
        "memcpy.inline" => {
            site.call("llvm.memcpy.p0.p0.i64", Type::void(), &with_wide_length(site))
        }
        "memset.inline" => site.call("llvm.memset.p0.i64", Type::void(), &with_wide_length(site)),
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
        // LLVM has renamed these, and its verifier refuses the names that libnvvm knows.
        name @ ("nvvm.ex2.approx" | "nvvm.ex2.approx.ftz" | "nvvm.fabs" | "nvvm.fabs.ftz") => {
            let opcode = name.replace("nvvm.", "").replace("fabs", "abs");
            let (ty, constraints) = match site.instruction.intrinsic()?.strip_prefix(name)? {
                ".f32" => ("f32", "=f,f"),
                ".f64" => ("f64", "=d,d"),
                _ => return None,
            };
            builder.asm(&format!("{opcode}.{ty} $0, $1;"), constraints, site.ty(), operands)
        }
        _ => return None,
    })
}

fn with_wide_length(site: &Site) -> Vec<Value> {
    let mut arguments = site.operands.clone();
    arguments[2] = site.builder.resize(arguments[2], 64);
    arguments
}

pub fn remove_read_only_markers(module: &Module) {
    for marker in module.calls_of(READ_ONLY) {
        marker.replace_with(marker.operand(0));
    }
}
