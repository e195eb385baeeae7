//! `memmove`. When libnvvm copies backwards in words, it leaves the odd bytes at the end for last, and
//! by then has overwritten them.

use super::{Site, helpers};
use crate::llvm::{Builder, IntPredicate, Type, Value};

/// Up to this many pieces are all read before any is written, with no branch.
const MOST_HELD: u64 = 16;

pub fn rewrite(site: &Site) -> Option<Value> {
    let ("memmove", &[to, from, length, volatile]) = (&*site.intrinsic, &site.operands[..]) else {
        return None;
    };
    let align = |index| u64::from(site.instruction.param_alignment(index));
    let (word, is_volatile) = (align(0).min(align(1)).min(8), !volatile.is_zero());
    if let Some(length) =
        length.as_u64().filter(|length| length / word + length % word <= MOST_HELD)
    {
        let copy = Copy { builder: &site.builder, to, from, is_volatile };
        let words = (0..length / word).map(|index| (index * word, word));
        let pieces = words.chain((length - length % word..length).map(|offset| (offset, 1)));
        let read = |(offset, bytes)| {
            (Type::int(64).constant(offset), copy.read(Type::int(64).constant(offset), bytes))
        };
        pieces
            .map(read)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|(offset, value)| copy.write(offset, value));
        return Some(site.nothing());
    }

    let arguments = [to, from, site.builder.resize(length, 64)];
    let helper = helpers::add(site.module, Type::void(), &arguments);
    let (builder, params) = (Builder::at_end(helper.append_block()), helper.params());
    let copy = Copy { builder: &builder, to: params[0], from: params[1], is_volatile };
    let (start, end) = (Type::int(64).zero(), params[2]);
    let middle = builder.and(end, Type::int(64).constant(word.wrapping_neg()));
    let (forwards, backwards) = (helper.append_block(), helper.append_block());
    let moves_down =
        builder.icmp(IntPredicate::Ule, builder.to_bits(copy.to), builder.to_bits(copy.from));
    builder.branch(moves_down, forwards, backwards);
    let runs = [(start, middle, word), (middle, end, 1)];
    let runs = &runs[..if word > 1 { 2 } else { 1 }];

    builder.move_to(forwards);
    runs.iter().for_each(|&(low, high, bytes)| copy.run(low, high, bytes, false));
    builder.ret_nothing();
    builder.move_to(backwards);
    runs.iter().rev().for_each(|&(low, high, bytes)| copy.run(high, low, bytes, true));
    builder.ret_nothing();

    site.builder.call(helper, &arguments);
    Some(site.nothing())
}

struct Copy<'a> {
    builder: &'a Builder,
    to: Value,
    from: Value,
    is_volatile: bool,
}

impl Copy<'_> {
    /// A loop over the pieces between two offsets.
    fn run(&self, first: Value, last: Value, bytes: u64, is_backwards: bool) {
        let (builder, before) = (self.builder, self.builder.block());
        let [test, body, done] = [(); 3].map(|()| before.function().append_block());
        builder.jump(test);
        builder.move_to(test);
        let edge = builder.phi(first.ty());
        builder.branch(builder.icmp(IntPredicate::Eq, edge, last), done, body);
        builder.move_to(body);
        let step = first.ty().constant(if is_backwards { bytes.wrapping_neg() } else { bytes });
        let next = builder.add(edge, step);
        let offset = if is_backwards { next } else { edge };
        self.write(offset, self.read(offset, bytes));
        builder.jump(test);
        edge.add_incoming(first, before);
        edge.add_incoming(next, body);
        builder.move_to(done);
    }

    fn read(&self, offset: Value, bytes: u64) -> Value {
        let load =
            self.builder.load(Type::int(bytes as u32 * 8), self.builder.offset(self.from, offset));
        load.set_volatile(self.is_volatile);
        load
    }

    fn write(&self, offset: Value, value: Value) {
        self.builder
            .store(value, self.builder.offset(self.to, offset))
            .set_volatile(self.is_volatile);
    }
}
