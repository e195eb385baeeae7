//! Integer intrinsics as plain arithmetic. libnvvm turns the newer ones into calls to nothing, and
//! crashes on the 128-bit overflow checks.

use super::{Site, vectors};
use crate::llvm::{Builder, IntPredicate::*, Opcode, Value};

pub fn rewrite(site: &Site) -> Option<Value> {
    let (builder, &[a, b]) = (&site.builder, &site.operands[..]) else { return None };
    if site.intrinsic.is_empty() || !vectors::is_scalar(site) {
        return None;
    }
    if let Some(operation) = site.intrinsic.strip_suffix(".with.overflow") {
        let (result, overflowed) = checked(builder, operation, a, b)?;
        return Some(builder.pack(site.ty(), &[result, overflowed]));
    }
    if let Some(operation) = site.intrinsic.strip_suffix(".sat") {
        let (result, overflowed) = checked(builder, operation, a, b)?;
        let limit = match operation {
            "uadd" | "ushl" => a.ty().all_ones(),
            "usub" => a.ty().zero(),
            // A signed result can only overflow away from zero on the first operand's side.
            _ => builder.select(builder.is_negative(a), a.ty().signed_min(), a.ty().signed_max()),
        };
        return Some(builder.select(overflowed, limit, result));
    }
    let three_way = |greater, less| {
        let holds = |predicate| builder.resize(builder.icmp(predicate, a, b), site.ty().bits());
        builder.sub(holds(greater), holds(less))
    };
    Some(match &*site.intrinsic {
        "umin" => builder.pick(Ult, a, b),
        "umax" => builder.pick(Ugt, a, b),
        "smin" => builder.pick(Slt, a, b),
        "smax" => builder.pick(Sgt, a, b),
        "abs" => magnitude(builder, a),
        "ucmp" => three_way(Ugt, Ult),
        "scmp" => three_way(Sgt, Slt),
        _ => return None,
    })
}

fn magnitude(builder: &Builder, value: Value) -> Value {
    builder.select(builder.is_negative(value), builder.neg(value), value)
}

/// The wrapped result, and whether it wrapped.
fn checked(builder: &Builder, operation: &str, a: Value, b: Value) -> Option<(Value, Value)> {
    let signs_differ = |a, b| builder.is_negative(builder.xor(a, b));
    let result = match operation {
        "uadd" | "sadd" => builder.add(a, b),
        "usub" | "ssub" => builder.sub(a, b),
        "umul" | "smul" => builder.mul(a, b),
        "ushl" | "sshl" => builder.binary(Opcode::Shl, a, b),
        _ => return None,
    };
    let overflowed = match operation {
        "uadd" => builder.icmp(Ult, result, a),
        "usub" => builder.icmp(Ult, a, b),
        "sadd" => builder.and(signs_differ(result, a), signs_differ(result, b)),
        "ssub" => builder.and(signs_differ(a, b), signs_differ(result, a)),
        "ushl" => builder.icmp(Ne, builder.binary(Opcode::LShr, result, b), a),
        "sshl" => builder.icmp(Ne, builder.binary(Opcode::AShr, result, b), a),
        "umul" => unsigned_product_overflows(builder, a, b),
        _ => {
            let (x, y) = (magnitude(builder, a), magnitude(builder, b));
            let limit =
                builder.select(signs_differ(a, b), a.ty().signed_min(), a.ty().signed_max());
            builder.or(
                unsigned_product_overflows(builder, x, y),
                builder.icmp(Ugt, builder.mul(x, y), limit),
            )
        }
    };
    Some((result, overflowed))
}

fn unsigned_product_overflows(builder: &Builder, a: Value, b: Value) -> Value {
    let bits = a.ty().bits();
    if bits <= 64 {
        let wide = (bits * 2).next_power_of_two();
        let product = builder.mul(builder.resize(a, wide), builder.resize(b, wide));
        return builder.is_nonzero(builder.lshr(product, bits));
    }
    // In halves, since libnvvm would recognise a widened product and make the intrinsic again.
    let half = bits.div_ceil(2);
    let halves = |value| {
        builder
            .split(value, half)
            .into_iter()
            .map(|piece| builder.resize(piece, half * 2))
            .collect::<Vec<_>>()
    };
    let (a, b) = (halves(a), halves(b));
    let both_high = builder.and(builder.is_nonzero(a[1]), builder.is_nonzero(b[1]));
    // Otherwise one cross product is zero, and this sum cannot wrap.
    let cross = builder.add(builder.mul(a[1], b[0]), builder.mul(a[0], b[1]));
    let upper = builder.add(cross, builder.lshr(builder.mul(a[0], b[0]), half));
    builder.or(both_high, builder.is_nonzero(builder.lshr(upper, bits - half)))
}
