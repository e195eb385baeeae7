//! A thread has no vector registers, and libnvvm knows few of the vector intrinsics. Splitting
//! vectors first lets every other rule deal with scalars alone.

use super::Site;
use crate::llvm::{Module, Opcode, Type, Value};

pub fn scalarise(module: &mut Module) {
    let involves_vector = |instruction: &Value| {
        instruction.ty().is_vector()
            || instruction.operands().iter().any(|operand| operand.ty().is_vector())
    };
    if module.instructions().iter().any(involves_vector) {
        module.run_passes(
            "function(scalarize-masked-mem-intrin,scalarizer<load-store;variable-insert-extract>)",
        );
    }
}

/// What LLVM's scalariser leaves.
pub fn rewrite(site: &Site) -> Option<Value> {
    let (builder, &source) = (&site.builder, site.operands.first()?);
    if site.opcode == Opcode::BitCast && (source.ty().is_vector() || site.ty().is_vector()) {
        let lanes = if source.ty().is_vector() { builder.unpack(source) } else { vec![source] };
        let bits =
            builder.join(&lanes.into_iter().map(|lane| builder.to_bits(lane)).collect::<Vec<_>>());
        if !site.ty().is_vector() {
            return Some(builder.bits_as(bits, site.ty()));
        }
        let element = site.ty().member(0);
        let lanes: Vec<_> = builder
            .split(bits, element.bits())
            .into_iter()
            .map(|lane| builder.bits_as(lane, element))
            .collect();
        return Some(builder.pack(site.ty(), &lanes));
    }
    if matches!(site.opcode, Opcode::Load | Opcode::Store) {
        return access_as_integer(site);
    }
    let lanes: Vec<_> = match &*site.intrinsic {
        "vector.reverse" => builder.unpack(source).into_iter().rev().collect(),
        name @ ("ushl.sat" | "sshl.sat") if site.ty().is_vector() => {
            let pairs = builder.unpack(source).into_iter().zip(builder.unpack(site.operands[1]));
            pairs.map(|(a, b)| on_lanes(site, name, a, b)).collect()
        }
        name => return reduce(site, name.strip_prefix("vector.reduce.")?),
    };
    Some(builder.pack(site.ty(), &lanes))
}

/// In memory a mask has a bit for each lane, and libnvvm gives it a byte.
fn access_as_integer(site: &Site) -> Option<Value> {
    let is_mask = |ty: Type| ty.is_vector() && !ty.member(0).bits().is_multiple_of(8);
    let builder = &site.builder;
    let (access, result) = match site.operands[..] {
        [pointer] if is_mask(site.ty()) => {
            let load = builder.load(Type::int(site.ty().bits()), pointer);
            (load, builder.bits_as(load, site.ty()))
        }
        [value, pointer] if is_mask(value.ty()) => {
            (builder.store(builder.to_bits(value), pointer), site.nothing())
        }
        _ => return None,
    };
    access.copy_access_from(site.instruction);
    Some(result)
}

/// The scalar intrinsic `name`, which another rule then rewrites.
fn on_lanes(site: &Site, name: &str, a: Value, b: Value) -> Value {
    let kind = if a.ty().is_float() { 'f' } else { 'i' };
    site.call(&format!("llvm.{name}.{kind}{}", a.ty().bits()), a.ty(), &[a, b])
}

/// Folds the lanes in order, after the start value that the ordered float reductions have.
fn reduce(site: &Site, operation: &str) -> Option<Value> {
    let (builder, (&vector, start)) = (&site.builder, site.operands.split_last()?);
    let intrinsic = |name: &str, a, b| on_lanes(site, name, a, b);
    let mut lanes = start.iter().copied().chain(builder.unpack(vector));
    let first = lanes.next()?;
    lanes.try_fold(first, |a, b| {
        Some(match operation {
            "add" => builder.add(a, b),
            "mul" => builder.mul(a, b),
            "and" => builder.and(a, b),
            "or" => builder.or(a, b),
            "xor" => builder.xor(a, b),
            "fadd" => builder.binary(Opcode::FAdd, a, b),
            "fmul" => builder.binary(Opcode::FMul, a, b),
            "umin" | "umax" | "smin" | "smax" => intrinsic(operation, a, b),
            "fmin" | "fmax" => intrinsic(&format!("{}num", &operation[1..]), a, b),
            "fminimum" | "fmaximum" => intrinsic(&operation[1..], a, b),
            _ => return None,
        })
    })
}

/// The scalar rules must not see an intrinsic that is still on vectors. The allow-list reports it.
pub fn is_scalar(site: &Site) -> bool {
    !site.ty().is_vector() && site.operands.iter().all(|operand| !operand.ty().is_vector())
}
