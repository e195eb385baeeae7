//! `f16` and `bf16`, on any bits. The host's answers are the `half` crate's.

use super::{Input, RowBits, Rows};
use cuda_std::{
    bf16, f16,
    packed::{Bf16x2, F16x2, Half},
};

#[inline(always)]
pub fn table(input: Input, rows: &mut Rows) {
    macro_rules! both {
        ($($pair:ident of $half:ident with $exponent:literal),*) => {$({
            let halves = |word: u64| [word as u16, (word >> 16) as u16].map($half::from_bits);
            let ([a, b], [c, d]) = (halves(input[0]), halves(input[1]));
            let (x, y) = ($pair::new(a, b), $pair::new(c, d));
            let pair = |pair: $pair| <(f32, f32)>::from(pair.to_f32s());
            let two = |first: $half, second: $half| (first.to_f32(), second.to_f32());
            row!(rows, "add", pair(x + y), two(a + c, b + d));
            row!(rows, "sub", pair(x - y), two(a - c, b - d));
            row!(rows, "mul", pair(x * y), two(a * c, b * d));
            row!(rows, "assign", pair({ let mut z = x; z += y; z *= x; z -= y; z }), two((a + c) * a - c, (b + d) * b - d));
            row!(rows, "neg", pair(-x), two(-a, -b));
            row!(rows, "abs", pair(x.abs()), (a.to_f32().abs(), b.to_f32().abs()));
            row!(rows, "min", pair(x.min(y)), (a.to_f32().min(c.to_f32()), b.to_f32().min(d.to_f32())));
            row!(rows, "max", pair(x.max(y)), (a.to_f32().max(c.to_f32()), b.to_f32().max(d.to_f32())));
            row!(rows, "hadd", a.hadd(c).widen(), (a + c).to_f32());
            row!(rows, "hsub", a.hsub(c).widen(), (a - c).to_f32());
            row!(rows, "hmul", a.hmul(c).widen(), (a * c).to_f32());

            let (p, q) = (f32::from_bits(input[2] as u32), (input[2] >> 32) as i32 as f32 / 1e5);
            row!(rows, "narrow", $half::narrow(q).widen(), $half::from_f32(q).to_f32());
            row!(rows, "from_f32s", pair($pair::from_f32s([p, q])), two($half::from_f32(p), $half::from_f32(q)));

            // From 1 to 2 in size, so that the exact answer fits an `f32`.
            let [a, b, c] = [a, b, c].map(|x| $half::from_bits(x.to_bits() & !$exponent | $half::ONE.to_bits()));
            let fused = |a: $half, b: $half, c: $half| $half::from_f32(a.to_f32() * b.to_f32() + c.to_f32());
            row!(rows, "mul_add", pair($pair::new(a, b).mul_add($pair::splat(c), $pair::new(b, a))), two(fused(a, c, b), fused(b, c, a)));
            row!(rows, "hfma", a.hfma(b, c).widen(), fused(a, b, c).to_f32());
            // 1.5 × (1 + 3ε) is a tie that would round down, which the least addend tips over.
            let least = $half::from_bits(1 + input[2] as u16 % 2);
            let (half_more, above_one) = ($half::from_f32(1.5), $half::from_bits($half::ONE.to_bits() + 3));
            row!(rows, "hfma rounds once", half_more.hfma(above_one, least).to_bits(), half_more.to_bits() + 5);
        })*};
    }
    both!(F16x2 of f16 with 0x7C00, Bf16x2 of bf16 with 0x7F80);
}
