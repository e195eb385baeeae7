//! Puts a closure together again, from the parameters that its pieces come in.
//!
//! For `|i| k * a[i]`, which refers to a number and to a buffer:
//!
//! ```llvm
//! store ptr %k, ptr %closure              ; in place of the host's address
//! store ptr %buffer, ptr %closure.8
//! store ptr %a, ptr %buffer               ; %a is `noalias readonly`, as a kernel's own slice is
//! store i64 %a.length, ptr %buffer.8
//! ```
//!
//! Once the closure is inlined, the optimiser removes all of this.

use crate::llvm::{Attribute, Builder, Place, Space, Type, Value};
use warpkiln_abi::instance::{Kind, Piece};

pub fn ptx_params(pieces: &[Piece]) -> Vec<Type> {
    let pointer = Type::pointer(Space::Generic);
    let own = |piece: &Piece| match piece.kind {
        Kind::Value { size: 0, .. } => vec![],
        Kind::Value { .. } => vec![pointer],
        _ => vec![pointer, Type::int(64)],
    };
    pieces.iter().flat_map(own).collect()
}

/// Returns the closure's address, and adds to `slices` the position of each buffer's.
pub fn assemble(
    entry: Value,
    builder: &Builder,
    pieces: &[Piece],
    params: &[(usize, Value)],
    slices: &mut Vec<usize>,
) -> Value {
    let (mut params, mut copies) = (params.iter().copied(), Vec::<Option<Value>>::new());
    for (index, piece) in pieces.iter().enumerate() {
        let store = |value, offset: usize| {
            let parent = copies[piece.parent].expect("a parent is a value");
            let place =
                builder.offset(parent, Type::int(64).constant((piece.offset + offset) as u64));
            // The field may be in a packed struct.
            builder.store(value, place).set_alignment(1);
        };
        let mut next = || params.next().expect("each piece has its parameters");
        let Kind::Value { size, align } = piece.kind else {
            let ((position, start), (_, length)) = (next(), next());
            let promises: &[_] = if piece.kind == Kind::Writable {
                &["nonnull"]
            } else {
                &["nonnull", "noalias", "readonly"]
            };
            promises
                .iter()
                .for_each(|promise| entry.add(Place::Param(position), Attribute::flag(promise)));
            slices.push(position);
            store(start, 0);
            store(length, 8);
            copies.push(None);
            continue;
        };
        let bytes = Type::int(8).array(size as u64);
        let param = (size > 0).then(next).map(|(position, param)| {
            entry.add(Place::Param(position), Attribute::by_value(bytes));
            entry.add(Place::Param(position), Attribute::number("align", align as u64));
            param
        });
        let is_changed = pieces[1..].iter().any(|other| other.parent == index);
        let copy = param.filter(|_| !is_changed).unwrap_or_else(|| {
            let slot = builder.alloca(bytes);
            slot.set_alignment(align as u32);
            param.inspect(|&param| builder.copy(slot, param, size as u64, align as u32));
            slot
        });
        if index > 0 {
            store(copy, 0);
        }
        copies.push(Some(copy));
    }
    copies[0].expect("the closure itself comes first")
}
