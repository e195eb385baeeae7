//! Number types, linear algebra and random numbers.
//!
//! Floats keep to exactly rounded operations, except in `libm`. The results match only when
//! multiplications and additions are not fused and `libm` is not replaced by libdevice.

mod exact;
mod floats;
mod linear;
mod random;

use differential_case::{Input, Output, bytes, cases, hash};

cases! {
    linear::nalgebra.gives(&[30, 36, 42, 66, 81, 96, 102, 126, 150]),
    linear::nalgebra_decompositions,
    linear::glam,
    floats::libm,
    // IEEE 754's binary16 for 1, for its largest number and for its smallest.
    floats::half.gives(&[0x3c00, 0x7bff, 0x0001]),
    floats::num_complex,
    // 2^127 - 1 is prime and 2^128 + 1 is not.
    exact::num_bigint.on(256).gives(&[1, 0]),
    // The tenth harmonic number.
    exact::num_rational.gives(&[7381, 2520]),
    exact::rust_decimal,
    exact::fixed,
    // The first key stream of RFC 8439, appendix A.1, as little-endian words.
    random::rand_chacha.gives(&[0xade0b876, 0x903df1a0, 0xe56a5d40, 0x28bd8653]),
    random::rand,
}
