//! Bit counts, reversals and funnel shifts of any width, in terms of the widths that PTX has.

use super::{Site, vectors};
use crate::llvm::{Opcode, Type, Value};

pub fn rewrite(site: &Site) -> Option<Value> {
    let name = &*site.intrinsic;
    let is_funnel = matches!(name, "fshl" | "fshr");
    if !(is_funnel || matches!(name, "ctpop" | "ctlz" | "cttz" | "bswap" | "bitreverse"))
        || !vectors::is_scalar(site)
    {
        return None;
    }
    let (builder, value, bits) = (&site.builder, site.operands[0], site.ty().bits());
    if is_funnel {
        return Some(funnel_shift(site));
    }
    if bits == 32 || bits == 64 && name != "bswap" {
        return None;
    }

    let word = if bits < 32 || name == "bswap" { 32 } else { 64 };
    let padding = bits.next_multiple_of(word) - bits;
    let mut words = builder.split(value, word);
    let on_word = |piece: Value| {
        let zero_is_defined = Type::int(1).zero();
        let arguments = [piece, zero_is_defined];
        site.call(&format!("llvm.{name}.i{word}"), piece.ty(), &arguments[..site.operands.len()])
    };
    let count = |number: u32| Type::int(word).constant(number);
    // Zeros from one end: the first word's count, plus the rest's if that word is all zeros.
    let zeros_from_last = |words: &[Value]| {
        words[1..].iter().fold(on_word(words[0]), |rest, &piece| {
            builder.select(
                builder.is_nonzero(piece),
                on_word(piece),
                builder.add(rest, count(word)),
            )
        })
    };
    let result = match name {
        "ctpop" => words.into_iter().map(on_word).reduce(|a, b| builder.add(a, b))?,
        "ctlz" => builder.sub(zeros_from_last(&words), count(padding)),
        "cttz" => {
            words.reverse();
            builder.select(builder.is_nonzero(value), zeros_from_last(&words), count(bits))
        }
        _ => builder
            .lshr(builder.join(&words.into_iter().rev().map(on_word).collect::<Vec<_>>()), padding),
    };
    Some(builder.resize(result, bits))
}

fn funnel_shift(site: &Site) -> Value {
    let (builder, bits) = (&site.builder, site.ty().bits());
    let (high, low) = (site.operands[0], site.operands[1]);
    let last = site.ty().constant(bits - 1);
    let amount = if bits.is_power_of_two() {
        builder.and(site.operands[2], last)
    } else {
        builder.binary(Opcode::URem, site.operands[2], site.ty().constant(bits))
    };
    // The opposite shift is done in two steps, since a shift by the whole width is undefined.
    let rest = builder.sub(last, amount);
    if site.intrinsic == "fshl" {
        builder.or(
            builder.binary(Opcode::Shl, high, amount),
            builder.binary(Opcode::LShr, builder.lshr(low, 1), rest),
        )
    } else {
        builder.or(
            builder.binary(Opcode::Shl, builder.shl(high, 1), rest),
            builder.binary(Opcode::LShr, low, amount),
        )
    }
}
