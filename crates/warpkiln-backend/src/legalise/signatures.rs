//! Passes odd and wide integers, halves and vectors between functions as 32- and 64-bit words.
//! libnvvm refuses an `i24` parameter and crashes on an `i96`.
//!
//! The new signature depends on the old one alone, so indirect calls agree with their targets.

use crate::{
    llvm::{Builder, Module, Opcode, Place, Type, TypeKind, Value},
    nvptx,
};

pub fn simplify(module: &Module) {
    for call in module.instructions() {
        if call.is(Opcode::Call)
            && call.inline_asm().is_none()
            && !(call.callee().is_function() && call.callee().is_declaration())
        {
            call.use_c_convention();
            simplify_call(call);
        }
    }
    for function in module.definitions() {
        if function.is_function() && !function.is_kernel() {
            function.use_c_convention();
            simplify_function(module, function);
        }
    }
}

/// The type that a value of type `ty` travels as.
pub fn carrier(ty: Type) -> Type {
    match ty.kind() {
        TypeKind::Int(1 | 8 | 16) => ty,
        TypeKind::Int(..=32) | TypeKind::Half => Type::int(32),
        TypeKind::Int(..=64) => Type::int(64),
        TypeKind::Int(bits) => Type::int(64).array(bits.div_ceil(64).into()),
        TypeKind::Vector(element, length) => carrier(element).array(length.into()),
        TypeKind::Array(element, length) => carrier(element).array(length),
        TypeKind::Struct { fields, .. } if fields.iter().any(|&field| carrier(field) != field) => {
            Type::structure(&fields.into_iter().map(carrier).collect::<Vec<_>>())
        }
        TypeKind::Function { result, params, variadic: false } => {
            Type::function(carrier(result), &params.into_iter().map(carrier).collect::<Vec<_>>())
        }
        _ => ty,
    }
}

fn wrap(builder: &Builder, value: Value) -> Value {
    let target = carrier(value.ty());
    let members = match value.ty().kind() {
        _ if target == value.ty() => return value,
        TypeKind::Int(65..) => builder.split(value, 64),
        TypeKind::Int(_) | TypeKind::Half => {
            return builder.resize(builder.to_bits(value), target.bits());
        }
        _ => builder.unpack(value).into_iter().map(|member| wrap(builder, member)).collect(),
    };
    builder.pack(target, &members)
}

fn unwrap(builder: &Builder, carried: Value, ty: Type) -> Value {
    match ty.kind() {
        _ if carried.ty() == ty => carried,
        TypeKind::Int(65..) => builder.bits_as(builder.join(&builder.unpack(carried)), ty),
        TypeKind::Int(_) | TypeKind::Half => builder.bits_as(carried, ty),
        _ => {
            let members = builder.unpack(carried).into_iter().zip(ty.members());
            builder.pack(
                ty,
                &members.map(|(member, ty)| unwrap(builder, member, ty)).collect::<Vec<_>>(),
            )
        }
    }
}

fn simplify_call(call: Value) {
    let ty = carrier(call.call_type());
    if ty != call.call_type() {
        let builder = Builder::before(call);
        let arguments: Vec<_> =
            call.arguments().into_iter().map(|argument| wrap(&builder, argument)).collect();
        let new = builder.call_as(ty, call.callee(), &arguments);
        new.copy_attributes(Place::Function, call, Place::Function, &["convergent"]);
        call.replace_with(unwrap(&builder, new, call.ty()));
    }
}

fn simplify_function(module: &Module, old: Value) {
    let ty = carrier(old.value_type());
    if ty == old.value_type() {
        return;
    }
    let new = module.add_function("", ty);
    new.set_linkage(old.linkage());
    new.copy_attributes(Place::Function, old, Place::Function, &nvptx::FUNCTION_ATTRIBUTES);
    // By these two, later passes know a panic.
    new.copy_attributes(Place::Function, old, Place::Function, &["noreturn", "cold"]);
    new.take_body(old);
    let instructions = new.instructions();
    let builder = Builder::before(instructions[0]);
    for (index, (from, to)) in old.params().into_iter().zip(new.params()).enumerate() {
        new.copy_attributes(
            Place::Param(index),
            old,
            Place::Param(index),
            &["noalias", "readonly", "byval"],
        );
        from.replace_uses_with(unwrap(&builder, to, from.ty()));
    }
    for ret in instructions.into_iter().filter(|instruction| instruction.is(Opcode::Ret)) {
        if let Some(&value) = ret.operands().first() {
            ret.set_operand(0, wrap(&Builder::before(ret), value));
        }
    }
    old.give_place_to(new);
}
