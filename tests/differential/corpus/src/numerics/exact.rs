//! Numbers built on integers.

use super::{Input, Output, bytes, hash};
use alloc::string::ToString;
use core::hint::black_box;
use fixed::types::{I16F16, I64F64, U32F32};
use num_bigint::{BigInt, BigUint};
use num_rational::Ratio;
use rust_decimal::Decimal;

/// Fermat tests, then 768-bit multiplication, division, a square root and decimal printing.
pub fn num_bigint(x: &Input, out: &mut Output) {
    let one = BigUint::from(black_box(1u8));
    for n in [(&one << 127u32) - 1u8, (&one << 128u32) + 1u8] {
        out.put(BigUint::from(3u8).modpow(&(&n - &one), &n) == one);
    }

    let a = BigInt::from_signed_bytes_le(&bytes::<96>(x));
    let b = BigInt::from_signed_bytes_be(&bytes::<40>(x)) | BigInt::from(1);
    for value in [&a * &b, &a / &b, &a % &b, a.magnitude().sqrt().into(), &a >> (x[0] % 800)] {
        out.put(value.sign() as u8);
        value.iter_u64_digits().for_each(|digit| out.put(digit));
    }
    out.put(hash(a.to_string().as_bytes()));
}

/// Sums a harmonic series, then reduces, rounds and compares 128-bit fractions.
pub fn num_rational(x: &Input, out: &mut Output) {
    let harmonic: Ratio<u32> = (1..=black_box(10)).map(|n| Ratio::new(1, n)).sum();
    out.put(harmonic.into_raw());

    let [a, b, c, d] = x.map(|word| i128::from(word as i32));
    let (p, q) = (Ratio::new(a, b | 1), Ratio::new(c | 1, d | 1));
    for value in [p + q, p - q, p * q, p / q, p % q, p.round(), q.pow(-3)] {
        out.put(value.into_raw());
    }
    out.put(p.cmp(&q));
}

/// 96-bit decimal arithmetic and rounding, and a round trip through text.
pub fn rust_decimal(x: &Input, out: &mut Output) {
    let decimal = |low: u64, high: u64| {
        let scale = (high >> 32) as u32 % 29;
        Decimal::from_parts(low as u32, (low >> 32) as u32, high as u32, high >> 63 == 1, scale)
    };
    let (a, b) = (decimal(x[0], x[1]), decimal(x[2], x[3]));
    let text = a.to_string();
    out.put((hash(text.as_bytes()), a.cmp(&b)));
    for value in [
        a.checked_add(b),
        a.checked_mul(b),
        a.checked_div(b),
        Some(a.round_dp(2)),
        text.parse().ok(),
    ] {
        out.put(value.map(|value| (value.mantissa(), value.scale())));
    }
}

/// Fixed-point products, quotients, roots and conversions in 32, 64 and 128 bits.
pub fn fixed(x: &Input, out: &mut Output) {
    let [a, b, c, _] = x.map(|word| I16F16::from_bits(word as i32));
    out.put((a.saturating_mul(b).to_bits(), a.wrapping_mul_add(b, c).to_bits()));
    out.put(I16F16::checked_from_num(f32::from_bits(x[3] as u32)).map(I16F16::to_bits));

    let a = U32F32::from_bits(x[0]);
    out.put((a.sqrt().to_bits(), a.checked_int_log10()));
    out.put(hash(a.to_string().as_bytes()));

    let wide = |low, high| I64F64::from_bits(i128::from(high as i64) << 64 | i128::from(low));
    let (a, b) = (wide(x[0], x[1]), wide(x[2], x[3]));
    out.put((a.wrapping_mul(b).to_bits(), a.checked_div(b).map(I64F64::to_bits)));
    out.put(a.to_num::<f64>());
}
