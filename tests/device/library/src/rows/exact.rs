//! libdevice's functions that have one right answer.

use super::{Input, RowBits, Rows};
use core::cmp::Ordering::{self, Greater, Less};
use cuda_std::{f16, intrinsics::*};

#[inline(always)]
pub fn rounding([a, b, c]: Input, rows: &mut Rows) {
    /// The host gives the nearest float, and on which side of it the exact answer lies.
    macro_rules! directed {
        ($($name:ident($($x:expr),*) => $nearest:expr, |$n:ident| $side:expr;)*) => {pastey::paste! {$(
            #[cfg(not(target_os = "cuda"))]
            let (nearest, down, up) = {
                let $n = $nearest;
                let side: Option<Ordering> = $side;
                ($n, if side == Some(Less) { $n.next_down() } else { $n }, if side == Some(Greater) { $n.next_up() } else { $n })
            };
            row!(rows, stringify!([<$name _rn>]), [<$name _rn>]($($x),*), nearest);
            row!(rows, stringify!([<$name _rd>]), [<$name _rd>]($($x),*), down);
            row!(rows, stringify!([<$name _ru>]), [<$name _ru>]($($x),*), up);
            row!(rows, stringify!([<$name _rz>]), [<$name _rz>]($($x),*), if nearest < 0.0 { up } else { down });
        )*}};
    }
    // Each is a whole multiple of 2⁻⁵², from 1 to 2 in size, so that `i128` has the exact answers.
    let double = |word: u64| f64::from_bits(word & !(0x7FF << 52) | 1f64.to_bits());
    let (x, y, z) = (double(a), double(b).abs(), double(c));
    let (p, q, r) = (x as f32, y as f32, z as f32);
    let scaled =
        |value: f64, bits: i32| (value * f64::from_bits(((1023 + bits) as u64) << 52)) as i128;
    let sum = |x, y, n| (scaled(x, 104) + scaled(y, 104)).partial_cmp(&scaled(n, 104));
    let fused =
        |x, y, z, n| (scaled(x, 53) * scaled(y, 53) + scaled(z, 106)).partial_cmp(&scaled(n, 106));
    let quotient = |x, y, n| fused(n, y, 0.0, x).map(Ordering::reverse);
    directed! {
        dadd(x, y) => x + y, |n| sum(x, y, n);
        dmul(x, y) => x * y, |n| fused(x, y, 0.0, n);
        ddiv(x, y) => x / y, |n| quotient(x, y, n);
        drcp(y) => 1.0 / y, |n| quotient(1.0, y, n);
        dsqrt(y) => y.sqrt(), |n| quotient(y, n, n);
        fma(x, y, z) => x.mul_add(y, z), |n| fused(x, y, z, n);
        fadd(p, q) => p + q, |n| sum(p.into(), q.into(), n.into());
        fsub(p, q) => p - q, |n| sum(p.into(), (-q).into(), n.into());
        fmul(p, q) => p * q, |n| fused(p.into(), q.into(), 0.0, n.into());
        fdiv(p, q) => p / q, |n| quotient(p.into(), q.into(), n.into());
        frcp(q) => 1.0 / q, |n| quotient(1.0, q.into(), n.into());
        fsqrt(q) => q.sqrt(), |n| quotient(q.into(), n.into(), n.into());
        fmaf(p, q, r) => p.mul_add(q, r), |n| fused(p.into(), q.into(), r.into(), n.into());
        double2float(x) => x as f32, |n| x.partial_cmp(&n.into());
        int2float(a as i32) => a as i32 as f32, |n| i128::from(a as i32).partial_cmp(&(n as i128));
        uint2float(a as i32) => a as u32 as f32, |n| i128::from(a as u32).partial_cmp(&(n as i128));
        ll2float(a as i64) => a as i64 as f32, |n| i128::from(a as i64).partial_cmp(&(n as i128));
        ull2float(a as i64) => a as f32, |n| i128::from(a).partial_cmp(&(n as i128));
        ll2double(a as i64) => a as i64 as f64, |n| i128::from(a as i64).partial_cmp(&(n as i128));
        ull2double(a as i64) => a as f64, |n| i128::from(a).partial_cmp(&(n as i128));
    }

    macro_rules! to_integers {
        ($($name:ident($x:expr) as $ty:ident),*) => {pastey::paste! {$(
            row!(rows, stringify!([<$name _rn>]), [<$name _rn>]($x), $x.round_ties_even() as $ty);
            row!(rows, stringify!([<$name _rd>]), [<$name _rd>]($x), $x.floor() as $ty);
            row!(rows, stringify!([<$name _ru>]), [<$name _ru>]($x), $x.ceil() as $ty);
            row!(rows, stringify!([<$name _rz>]), [<$name _rz>]($x), $x as $ty);
        )*}};
    }
    let (x, p) = (x * 1024.0, p * 1024.0);
    to_integers!(
        double2int(x) as i32,
        double2uint(x) as u32,
        double2ll(x) as i64,
        double2ull(x) as u64,
        float2int(p) as i32,
        float2uint(p) as u32,
        float2ll(p) as i64,
        float2ull(p) as u64
    );
}

#[inline(always)]
pub fn bits([a, b, c]: Input, rows: &mut Rows) {
    macro_rules! each {
        ($($name:ident($($x:expr),*) => $host:expr;)*) => {$(row!(rows, stringify!($name), $name($($x),*), $host);)*};
    }
    macro_rules! tests {
        ($($name:ident($x:expr) => $host:ident;)*) => {$(row!(rows, stringify!($name), $name($x) != 0, $x.$host());)*};
    }
    let (i, j, k, l, m) = (a as i32, b as i32, c as i32, a as i64, b as i64);
    let (u, v, shifted) = (a as u32, b as u32, a >> (c % 64));
    let low_24 = |x: i32| x << 8 >> 8;
    let byte =
        |n: i32| (u64::from(u) | u64::from(v) << 32).to_le_bytes()[(k >> (4 * n) & 7) as usize];
    let odd = [f64::NAN, f64::INFINITY, -0.0, 1.5][c as usize % 4];
    each! {
        abs(i) => i.wrapping_abs();
        llabs(l) => l.wrapping_abs();
        brev(i) => i.reverse_bits();
        brevll(l) => l.reverse_bits();
        clz(shifted as i32) => (shifted as u32).leading_zeros();
        clzll(shifted as i64) => shifted.leading_zeros();
        ffs(i | 1 << 20) => (i | 1 << 20).trailing_zeros() + 1;
        ffsll(l << 33 | 1 << 60) => (l << 33 | 1 << 60).trailing_zeros() + 1;
        popc(i) => i.count_ones();
        popcll(l) => l.count_ones();
        byte_perm(i, j, k & 0x7777) => i32::from_le_bytes([0, 1, 2, 3].map(byte));
        hadd(i, j) => ((i64::from(i) + i64::from(j)) >> 1) as i32;
        rhadd(i, j) => ((i64::from(i) + i64::from(j) + 1) >> 1) as i32;
        uhadd(i, j) => u.midpoint(v);
        urhadd(i, j) => (u64::from(u) + u64::from(v)).div_ceil(2) as u32;
        min(i, j) => i.min(j);
        max(i, j) => i.max(j);
        umin(i, j) => u.min(v);
        umax(i, j) => u.max(v);
        llmin(l, m) => l.min(m);
        llmax(l, m) => l.max(m);
        ullmin(l, m) => a.min(b);
        ullmax(l, m) => a.max(b);
        mul24(i, j) => low_24(i).wrapping_mul(low_24(j));
        umul24(i, j) => (u & 0xFF_FFFF).wrapping_mul(v & 0xFF_FFFF);
        mulhi(i, j) => ((i64::from(i) * i64::from(j)) >> 32) as i32;
        umulhi(i, j) => ((u64::from(u) * u64::from(v)) >> 32) as u32;
        mul64hi(l, m) => ((i128::from(l) * i128::from(m)) >> 64) as i64;
        umul64hi(l, m) => ((u128::from(a) * u128::from(b)) >> 64) as u64;
        sad(i, j, k) => i.abs_diff(j).wrapping_add(k as u32);
        usad(i, j, k) => u.abs_diff(v).wrapping_add(k as u32);
        int2double_rn(i) => f64::from(i);
        uint2double_rn(i) => f64::from(u);
        int_as_float(i) => f32::from_bits(u);
        float_as_int(i as f32) => (i as f32).to_bits();
        longlong_as_double(l) => f64::from_bits(a);
        double_as_longlong(l as f64) => (l as f64).to_bits();
        double2hiint(l as f64) => ((l as f64).to_bits() >> 32) as u32;
        double2loint(l as f64) => (l as f64).to_bits() as u32;
        hiloint2double(i, j) => f64::from_bits(u64::from(u) << 32 | u64::from(v));
        half2float(i as i16) => f16::from_bits(u as u16).to_f32();
    }
    let small = i as f32 / 65536.0;
    row!(rows, "float2half_rn", float2half_rn(small) as u16, f16::from_f32(small).to_bits());
    let single = odd as f32;
    tests! {
        isfinited(odd) => is_finite;
        isinfd(odd) => is_infinite;
        isnand(odd) => is_nan;
        signbitd(l as f64) => is_sign_negative;
        finitef(single) => is_finite;
        isinff(single) => is_infinite;
        isnanf(single) => is_nan;
        signbitf(small) => is_sign_negative;
    }
}
