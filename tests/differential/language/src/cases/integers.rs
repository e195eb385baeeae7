use super::{Input, Output};

/// The narrow types take the low bits of one word, and the wide ones two words.
fn operands(x: &Input) -> (u128, u128) {
    (u128::from(x[0]) | u128::from(x[2]) << 64, u128::from(x[1]) | u128::from(x[3]) << 64)
}

macro_rules! arithmetic {
    ($($name:ident: $ty:ty),*) => {$(
        pub fn $name(x: &Input, out: &mut Output) {
            let (a, b) = operands(x);
            let (a, b, shift) = (a as $ty, b as $ty, x[1] as u32);
            out.put((a.overflowing_add(b), a.overflowing_sub(b)));
            out.put((a.overflowing_mul(b), a.overflowing_neg()));
            out.put((a.saturating_add(b), a.saturating_sub(b)));
            out.put((a.saturating_mul(b), a.checked_pow(shift % 8)));
            out.put((a.checked_div(b), a.checked_rem(b)));
            out.put((a.checked_div_euclid(b), a.checked_ilog10()));
            out.put((a.wrapping_shl(shift), a.wrapping_shr(shift)));
            out.put((a.rotate_left(shift), a.rotate_right(shift)));
            out.put((a.rotate_left(5), a.rotate_right(37)));
            out.put((a.swap_bytes(), a.reverse_bits()));
            out.put((a.count_ones(), (a.leading_zeros(), a.trailing_zeros())));
            out.put((a.min(b), (a.max(b), a.cmp(&b))));
            out.put((a.abs_diff(b), a.midpoint(b)));
            out.put((a as f32, a as f64));
        }
    )*};
}

arithmetic!(unsigned_8: u8, unsigned_16: u16, unsigned_32: u32, unsigned_64: u64, unsigned_128: u128);
arithmetic!(signed_8: i8, signed_16: i16, signed_32: i32, signed_64: i64, signed_128: i128);

pub fn widening_and_constant_division(x: &Input, out: &mut Output) {
    let product = u128::from(x[0]) * u128::from(x[1]);
    out.put((product, i128::from(x[0] as i64) * i128::from(x[1] as i64)));
    out.put((product.checked_div(x[1].into()), product as f64));
    let (wide, _) = operands(x);
    out.put((wide / 10, wide % 1_000_000_007));
    out.put((wide as i128 / -7, (wide as i128).wrapping_abs()));
    out.put((x[0] / 3, (x[0] as i64 % 10, (x[0] as i32).wrapping_abs())));
    out.put((x[0].carrying_mul(x[1], x[2]), x[0].carrying_add(x[1], x[2] & 1 == 1)));
    out.put(wide.carrying_mul(product, wide));
    out.put((x[0].isqrt(), wide.isqrt()));
}
