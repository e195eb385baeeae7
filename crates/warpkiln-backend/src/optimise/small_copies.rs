//! Copies a small value word by word. libnvvm takes a `memcpy` that passes through the stack apart into
//! bytes, and never reads one through the read-only cache.
//!
//! ```text
//! memcpy(align 8 %to, align 8 %from, 16)    %0 = load i64, ptr %from        store i64 %0, ptr %to
//!                                           %1 = load i64, ptr %from.8      store i64 %1, ptr %to.8
//! ```

use crate::llvm::{Builder, Type, Value};

const MOST_BYTES: u64 = 64;

/// Returns whether it changed anything.
pub fn expand(function: Value) -> bool {
    function.instructions().into_iter().filter_map(expand_one).count() > 0
}

fn expand_one(call: Value) -> Option<()> {
    call.intrinsic().filter(|name| name.starts_with("memcpy."))?;
    let [to, from, length, volatile] = call.arguments()[..] else { return None };
    let length = length.as_u64().filter(|&length| length <= MOST_BYTES && volatile.is_zero())?;
    let [to_alignment, from_alignment] = [0, 1].map(|index| u64::from(call.param_alignment(index)));
    let word = Some(largest_power_in(to_alignment | from_alignment | length | 8))
        .filter(|&bytes| bytes >= 4)?;

    let (builder, ty) = (Builder::before(call), Type::int(8 * word as u32));
    let at = |pointer, offset: u64| builder.inner_offset(pointer, Type::int(64).constant(offset));
    let offsets = (0..length).step_by(word as usize);
    // All the loads come first, so that libnvvm can merge them.
    let loads: Vec<_> = offsets.clone().map(|offset| builder.load(ty, at(from, offset))).collect();
    for (offset, load) in offsets.zip(loads) {
        load.set_alignment(largest_power_in(from_alignment | offset) as u32);
        builder
            .store(load, at(to, offset))
            .set_alignment(largest_power_in(to_alignment | offset) as u32);
    }
    call.erase();
    Some(())
}

/// The largest power of two that divides it.
fn largest_power_in(number: u64) -> u64 {
    1 << number.trailing_zeros()
}
