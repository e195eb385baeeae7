//! Sums of 64 × 64-bit products in 128 bits, of which big-number arithmetic is made, as chains of
//! multiply-adds with carry. libnvvm makes each product whole and then adds it, in twice the instructions.
//!
//! The GPU multiplies 32-bit halves into aligned pairs of registers. So the low and high halves' products go
//! into one sum, and the cross products into another that stands 32 bits higher.

use crate::llvm::{Builder, Module, Opcode, Type, Value, ValueKind};

/// Operands 0 to 3 are the first sum, 4 to 6 the second, and 14 to 17 the factors' halves.
const MULTIPLY_ADD: &str = "\
    mad.lo.cc.u32 $0, $14, $16, $0; madc.hi.cc.u32 $1, $14, $16, $1; \
    madc.lo.cc.u32 $2, $15, $17, $2; madc.hi.u32 $3, $15, $17, $3; \
    mad.lo.cc.u32 $4, $14, $17, $4; madc.hi.cc.u32 $5, $14, $17, $5; addc.u32 $6, $6, 0; \
    mad.lo.cc.u32 $4, $15, $16, $4; madc.hi.cc.u32 $5, $15, $16, $5; addc.u32 $6, $6, 0;";
const CONSTRAINTS: &str = "=&r,=&r,=&r,=&r,=&r,=&r,=&r,0,1,2,3,4,5,6,r,r,r,r";

pub fn chain(module: &Module) {
    let is_root = |sum: &Value| is_wide(*sum, Opcode::Add) && !is_only_added(*sum);
    for root in module.instructions().into_iter().filter(is_root).collect::<Vec<_>>() {
        let (mut products, mut others, mut pending) = (Vec::new(), Vec::new(), root.operands());
        while let Some(term) = pending.pop() {
            match term {
                _ if is_wide(term, Opcode::Add) && is_only_added(term) => {
                    pending.extend(term.operands())
                }
                _ if is_wide(term, Opcode::Mul)
                    && is_only_added(term)
                    && term.operands().into_iter().all(fits_64_bits) =>
                {
                    products.push(term);
                }
                _ => others.push(term),
            }
        }
        // For one product alone, ptxas does as well.
        if products.len() > 1 {
            root.replace_with(sum(&Builder::before(root), &products, &others));
        }
    }
}

fn is_wide(value: Value, opcode: Opcode) -> bool {
    value.kind() == ValueKind::Instruction && value.is(opcode) && value.ty() == Type::int(128)
}

/// Moving it to another block could move it into a loop.
fn is_only_added(term: Value) -> bool {
    matches!(term.users()[..], [user] if is_wide(user, Opcode::Add) && user.block() == term.block())
}

fn fits_64_bits(value: Value) -> bool {
    let constant = |value: Value| (value.kind() == ValueKind::Int).then(|| value.words());
    match value.opcode() {
        Some(Opcode::ZExt) => value.operand(0).ty().bits() <= 64,
        Some(Opcode::And) => constant(value.operand(1)).is_some_and(|mask| mask[1] == 0),
        Some(Opcode::LShr) => constant(value.operand(1)).is_some_and(|amount| amount[0] >= 64),
        _ => constant(value).is_some_and(|words| words[1] == 0),
    }
}

fn sum(builder: &Builder, products: &[Value], others: &[Value]) -> Value {
    let word = Type::int(32);
    let sums = products.iter().fold(vec![word.zero(); 7], |sums, product| {
        let halves = product
            .operands()
            .into_iter()
            .flat_map(|factor| builder.split(builder.resize(factor, 64), 32));
        let operands: Vec<_> = sums.into_iter().chain(halves).collect();
        builder.unpack(builder.pure_asm(
            MULTIPLY_ADD,
            CONSTRAINTS,
            Type::structure(&[word; 7]),
            &operands,
        ))
    });
    let in_pairs =
        |words: &[Value]| builder.join(&[builder.join(&words[..2]), builder.join(&words[2..])]);
    let crossed = in_pairs(&[word.zero(), sums[4], sums[5], sums[6]]);
    others
        .iter()
        .fold(builder.add(in_pairs(&sums[..4]), crossed), |sum, &other| builder.add(sum, other))
}
