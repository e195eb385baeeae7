//! Division and float conversion at widths that PTX lacks. Beyond 64 bits they call compiler_builtins, the code that the host
//! runs, in place of libnvvm's own expansions. Beyond 128 bits LLVM writes them out as loops.

use super::{Site, vectors};
use crate::llvm::{Module, Opcode, Type, TypeKind, Value};

const BUILTINS: [&str; 12] = [
    "__udivti3",
    "__divti3",
    "__umodti3",
    "__modti3",
    "__floatuntisf",
    "__floatuntidf",
    "__floattisf",
    "__floattidf",
    "__fixunssfti",
    "__fixunsdfti",
    "__fixsfti",
    "__fixdfti",
];

/// Returns whether there was anything to expand.
pub fn expand_widest(module: &mut Module) -> bool {
    use Opcode::*;
    let is_widest = |value: Value| matches!(value.ty().kind(), TypeKind::Int(129..));
    let needs_expanding = |instruction: &Value| {
        matches!(instruction.opcode(), Some(UDiv | SDiv | URem | SRem | FpToUi | FpToSi))
            && (is_widest(*instruction) || is_widest(instruction.operand(0)))
    };
    let is_needed = module.instructions().iter().any(needs_expanding);
    if is_needed {
        module.run_passes("require<libcall-lowering-info>,function(expand-ir-insts<O1>)");
    }
    is_needed
}

pub fn rewrite(site: &Site) -> Option<Value> {
    use Opcode::*;
    let signed = matches!(site.opcode, SDiv | SRem | SiToFp | FpToSi);
    if !(signed || matches!(site.opcode, UDiv | URem | UiToFp | FpToUi))
        || !vectors::is_scalar(site)
    {
        return None;
    }
    let (builder, source) = (&site.builder, site.operands[0]);
    let (integer, float) =
        if site.ty().is_float() { (source.ty(), site.ty()) } else { (site.ty(), source.ty()) };
    // libnvvm converts a float to an `i1` by comparing its bits with zero.
    if integer.bits() < 8 && source.ty().is_float() {
        return Some(
            builder.resize(builder.cast(site.opcode, source, Type::int(32)), integer.bits()),
        );
    }
    if integer.bits() > 128 && site.ty().is_float() {
        return Some(widest_to_float(site, signed));
    }
    if !(65..=128).contains(&integer.bits()) {
        return None;
    }
    // A half goes through `f32`. Rounding twice is harmless: every integer that is finite as a half
    // is exact as an `f32`.
    let (float, letter) =
        if float.kind() == TypeKind::Double { (float, 'd') } else { (Type::f32(), 's') };
    let sign = |text| if signed { "" } else { text };
    let widen = |value| builder.resize_as(signed, value, 128);
    let result = match site.opcode {
        UiToFp | SiToFp => {
            let converted =
                site.call(&format!("__float{}ti{letter}f", sign("un")), float, &[widen(source)]);
            return Some(builder.cast(FpTrunc, converted, site.ty()));
        }
        FpToUi | FpToSi => site.call(
            &format!("__fix{}{letter}fti", sign("uns")),
            Type::int(128),
            &[builder.cast(FpExt, source, float)],
        ),
        _ => {
            let operation = if matches!(site.opcode, UDiv | SDiv) { "div" } else { "mod" };
            site.call(
                &format!("__{}{operation}ti3", sign("u")),
                Type::int(128),
                &[widen(source), widen(site.operands[1])],
            )
        }
    };
    Some(builder.resize(result, integer.bits()))
}

/// LLVM's expansion gives garbage where the result should be infinite. This converts the top 64 bits,
/// the lowest of them set if any below are, and scales the result.
fn widest_to_float(site: &Site, signed: bool) -> Value {
    let (builder, source) = (&site.builder, site.operands[0]);
    let (ty, bits) = (source.ty(), source.ty().bits());
    let is_negative = if signed { builder.is_negative(source) } else { Type::int(1).zero() };
    let magnitude = builder.select(is_negative, builder.neg(source), source);
    let at_least_64_bits = builder.or(magnitude, ty.constant(u64::MAX));
    let zeros =
        site.call(&format!("llvm.ctlz.i{bits}"), ty, &[at_least_64_bits, Type::int(1).zero()]);
    let dropped = builder.sub(ty.constant(bits - 64), zeros);
    let top = builder.binary(Opcode::LShr, magnitude, dropped);
    let lost = builder.xor(magnitude, builder.binary(Opcode::Shl, top, dropped));
    let top = builder.or(builder.resize(top, 64), builder.resize(builder.is_nonzero(lost), 64));
    let float = if site.ty() == Type::f64() { Type::f64() } else { Type::f32() };
    let arguments = [builder.cast(Opcode::UiToFp, top, float), builder.resize(dropped, 32)];
    let scaled = site.call(&format!("llvm.ldexp.f{}.i32", float.bits()), float, &arguments);
    let negated = builder.binary(Opcode::FSub, float.float_constant(-0.0), scaled);
    builder.cast(Opcode::FpTrunc, builder.select(is_negative, negated, scaled), site.ty())
}

/// The names and types of the builtins that [`rewrite`] has called, and that are not defined yet.
pub fn missing_builtins(module: &Module) -> Vec<(String, Type)> {
    let declared = BUILTINS.iter().filter_map(|name| module.function(name));
    let missing = declared.filter(|function| function.is_declaration());
    missing.map(|function| (function.name(), function.value_type())).collect()
}
