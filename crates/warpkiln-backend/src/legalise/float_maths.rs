//! Float maths goes to libdevice. libnvvm refuses the transcendental intrinsics, rounds
//! `llvm.round`'s ties the wrong way, and computes `frem` inexactly.

use super::{Site, signature, vectors};
use crate::llvm::{FloatPredicate, Opcode, Type, TypeKind, Value};

pub fn rewrite(site: &Site) -> Option<Value> {
    let name = if site.opcode == Opcode::FRem { "fmod" } else { &*site.intrinsic };
    let (builder, &first) = (&site.builder, site.operands.first()?);
    if name.is_empty() || !first.ty().is_float() || !vectors::is_scalar(site) {
        return None;
    }
    let call = |c_name: &str| call_libdevice(site, c_name);
    match name {
        "minnum" | "minimumnum" => call("fmin"),
        "maxnum" | "maximumnum" => call("fmax"),
        "minimum" | "maximum" => {
            let second = site.operands[1];
            let ordered = call(if name == "minimum" { "fmin" } else { "fmax" })?;
            let nan = builder.binary(Opcode::FAdd, first, second);
            Some(builder.select(builder.fcmp(FloatPredicate::Uno, first, second), nan, ordered))
        }
        "roundeven" => call("rint"),
        "fmuladd" => Some(builder.binary(
            Opcode::FAdd,
            builder.binary(Opcode::FMul, first, site.operands[1]),
            site.operands[2],
        )),
        "canonicalize" => Some(builder.binary(Opcode::FMul, first, first.ty().float_constant(1.0))),
        // The rest have their C names.
        _ => call(name),
    }
}

/// libdevice has no half-precision functions, so those are computed in a wider type.
fn call_libdevice(site: &Site, c_name: &str) -> Option<Value> {
    let builder = &site.builder;
    let is_half = |ty: Type| ty.kind() == TypeKind::Half;
    let widened = |ty| if is_half(ty) { Type::f64() } else { ty };
    let suffix = if site.operands[0].ty() == Type::f32() { "f" } else { "" };
    let stand_ins: Vec<_> =
        site.operands.iter().map(|operand| widened(operand.ty()).undef()).collect();
    let function = site.libdevice.declare(
        site.module,
        &format!("{c_name}{suffix}"),
        signature(widened(site.ty()), &stand_ins),
    )?;
    let arguments: Vec<_> = site
        .operands
        .iter()
        .map(|&operand| builder.cast(Opcode::FpExt, operand, widened(operand.ty())))
        .collect();
    Some(builder.cast(Opcode::FpTrunc, builder.call(function, &arguments), site.ty()))
}
