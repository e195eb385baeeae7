//! Float operations that Rust defines on the bits, and saturating casts. libnvvm lacks `fneg` and
//! the newer intrinsics, and PTX's `neg` and `abs` may change a NaN's payload.

use super::{Site, vectors};
use crate::llvm::{
    Attribute, Builder, FloatPredicate, InlineAsm, IntPredicate::*, Opcode, Place, Type, TypeKind,
    Value,
};

pub fn rewrite(site: &Site) -> Option<Value> {
    let name = if site.opcode == Opcode::FNeg { "fneg" } else { &*site.intrinsic };
    if name.is_empty() || !vectors::is_scalar(site) {
        return None;
    }
    let (builder, &value) = (&site.builder, site.operands.first()?);
    let integer = || Type::int(value.ty().bits());
    let sign = || opaque(builder, integer().signed_min());
    let magnitude = || builder.and(builder.to_bits(value), builder.not(sign()));
    let bits = match name {
        // These two forms fold into the instruction that uses them.
        "fneg" if only_feeds_arithmetic(site) => {
            return Some(builder.binary(Opcode::FSub, site.ty().float_constant(-0.0), value));
        }
        "fabs" if only_feeds_arithmetic(site) => return None,
        "fneg" => builder.xor(builder.to_bits(value), sign()),
        "fabs" => magnitude(),
        "copysign" => {
            builder.or(magnitude(), builder.and(builder.to_bits(site.operands[1]), sign()))
        }
        "is.fpclass" => return Some(is_in_classes(site, magnitude())),
        "fptosi.sat" => return Some(saturating_cast(site, true)),
        "fptoui.sat" => return Some(saturating_cast(site, false)),
        _ => return None,
    };
    Some(builder.bits_as(bits, site.ty()))
}

/// Hides a constant from libnvvm, which would turn the masking back into `abs` or `neg`. ptxas still
/// sees it.
fn opaque(builder: &Builder, constant: Value) -> Value {
    let (ty, bits) = (constant.ty(), constant.ty().bits());
    let register = match bits {
        16 => 'h',
        32 => 'r',
        _ => 'l',
    };
    let text = format!("mov.b{bits} $0, {:#x};", constant.words()[0]);
    let asm = InlineAsm { text, constraints: format!("={register}"), has_side_effects: false };
    let signature = Type::function(ty, &[]);
    let call = builder.call_as(signature, asm.callee(signature), &[]);
    call.add(Place::Function, Attribute::no_memory_access());
    call
}

/// Whether no user can tell one NaN from another.
fn only_feeds_arithmetic(site: &Site) -> bool {
    use Opcode::*;
    site.instruction.users().into_iter().all(|user| match user.opcode() {
        Some(FAdd | FSub | FMul | FDiv | FCmp | FpExt | FpTrunc) => true,
        Some(Call) => ["__nv_fmaf", "__nv_fma", "llvm.fma.f32", "llvm.fma.f64"]
            .contains(&&*user.callee().name()),
        _ => false,
    })
}

fn is_in_classes(site: &Site, magnitude: Value) -> Value {
    let (builder, value, integer) = (&site.builder, site.operands[0], magnitude.ty());
    let fraction_bits = match value.ty().kind() {
        TypeKind::Half => 10,
        TypeKind::Float => 23,
        _ => 52,
    };
    let smallest_normal = 1u64 << fraction_bits;
    let end = 1u64 << (integer.bits() - 1);
    let infinity = end - smallest_normal;
    let quiet = infinity + smallest_normal / 2;
    let (zero, subnormal, normal, infinite) =
        (0..1, 1..smallest_normal, smallest_normal..infinity, infinity..infinity + 1);
    // In the order of the mask's bits: the range of magnitudes, and the sign if it matters.
    let classes = [
        (infinity + 1..quiet, None),
        (quiet..end, None),
        (infinite.clone(), Some(Slt)),
        (normal.clone(), Some(Slt)),
        (subnormal.clone(), Some(Slt)),
        (zero.clone(), Some(Slt)),
        (zero, Some(Sge)),
        (subnormal, Some(Sge)),
        (normal, Some(Sge)),
        (infinite, Some(Sge)),
    ];
    let mask = site.operands[1].as_u64().expect("the mask is an immediate");
    let wanted = classes.into_iter().enumerate().filter(|(bit, _)| mask >> bit & 1 == 1);
    wanted.fold(site.ty().zero(), |any, (_, (range, sign))| {
        let offset = builder.sub(magnitude, integer.constant(range.start));
        let mut holds = builder.icmp(Ult, offset, integer.constant(range.end - range.start));
        if let Some(sign) = sign {
            holds = builder.and(holds, builder.icmp(sign, builder.to_bits(value), integer.zero()));
        }
        builder.or(holds, any)
    })
}

fn saturating_cast(site: &Site, signed: bool) -> Value {
    let (builder, ty) = (&site.builder, site.ty());
    let mut value = site.operands[0];
    if value.ty().kind() == TypeKind::Half {
        value = builder.cast(Opcode::FpExt, value, Type::f32());
    }
    // From 32 bits to 32 the instruction saturates as Rust does. Other widths give another value for a NaN.
    if value.ty() == Type::f32() && ty == Type::int(32) {
        let text = format!("cvt.rzi.{}32.f32 ${{0}}, ${{1}};", if signed { 's' } else { 'u' });
        return builder.pure_asm(&text, "=r,r", ty, &[builder.to_bits(value)]);
    }
    // A power of two is exact as a float, or else infinite; the largest integer need not be exact.
    let bound = 2f64.powi((ty.bits() - u32::from(signed)) as i32);
    let is = |predicate, limit| builder.fcmp(predicate, value, value.ty().float_constant(limit));
    if signed {
        let result = builder.cast(Opcode::FpToSi, value, ty);
        let result = builder.select(is(FloatPredicate::Oge, bound), ty.signed_max(), result);
        let result = builder.select(is(FloatPredicate::Ole, -bound), ty.signed_min(), result);
        builder.select(is(FloatPredicate::Uno, 0.0), ty.zero(), result)
    } else {
        let result = builder.cast(Opcode::FpToUi, value, ty);
        let result = builder.select(is(FloatPredicate::Oge, bound), ty.all_ones(), result);
        builder.select(is(FloatPredicate::Ogt, 0.0), result, ty.zero())
    }
}
