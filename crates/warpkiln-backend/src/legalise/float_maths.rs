//! Float maths goes to libdevice. libnvvm refuses the transcendental intrinsics, rounds
//! `llvm.round`'s ties the wrong way, and computes `frem` inexactly.

use super::{Site, vectors};
use crate::llvm::{Builder, FloatPredicate, Opcode, Type, TypeKind, Value};

pub fn rewrite(site: &Site) -> Option<Value> {
    let name = if site.opcode == Opcode::FRem { "fmod" } else { &*site.intrinsic };
    let (builder, &first) = (&site.builder, site.operands.first()?);
    if name.is_empty() || !first.ty().is_float() || !vectors::is_scalar(site) {
        return None;
    }
    let call = |c_name: &str| call_as(site, c_name, site.ty(), &site.operands);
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
        "lround" | "llround" | "lrint" | "llrint" => {
            let whole = call_as(
                site,
                if name.ends_with("round") { "round" } else { "rint" },
                first.ty(),
                &[first],
            )?;
            Some(builder.cast(Opcode::FpToSi, whole, site.ty()))
        }
        "sincos" => {
            let [sin, cos] =
                ["sin", "cos"].map(|c_name| call_as(site, c_name, first.ty(), &[first]));
            Some(builder.pack(site.ty(), &[sin?, cos?]))
        }
        "frexp" | "modf" => with_second_result(site, name),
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

/// C returns the second result through a pointer.
fn with_second_result(site: &Site, c_name: &str) -> Option<Value> {
    let (builder, second) = (&site.builder, site.ty().member(1));
    let slot = Builder::before(site.instruction.parent_function().blocks()[0].instructions()[0])
        .alloca(widened(second));
    let first = call_as(site, c_name, site.ty().member(0), &[site.operands[0], slot])?;
    let second = builder.cast(Opcode::FpTrunc, builder.load(widened(second), slot), second);
    Some(builder.pack(site.ty(), &[first, second]))
}

/// libdevice has no half-precision functions, so those are computed in a wider type.
fn widened(ty: Type) -> Type {
    if ty.kind() == TypeKind::Half { Type::f64() } else { ty }
}

fn call_as(site: &Site, c_name: &str, result: Type, operands: &[Value]) -> Option<Value> {
    let builder = &site.builder;
    let suffix = if operands[0].ty() == Type::f32() { "f" } else { "" };
    let params: Vec<_> = operands.iter().map(|operand| widened(operand.ty())).collect();
    let ty = Type::function(widened(result), &params);
    let function = site.libdevice.declare(site.module, &format!("{c_name}{suffix}"), ty)?;
    let widen = |(&operand, ty)| builder.cast(Opcode::FpExt, operand, ty);
    let arguments: Vec<_> = operands.iter().zip(params).map(widen).collect();
    Some(builder.cast(Opcode::FpTrunc, builder.call(function, &arguments), result))
}
