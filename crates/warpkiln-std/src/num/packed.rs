//! The GPU's own arithmetic on [`f16`](struct@f16) and [`bf16`], which works on two at a time.
//!
//! Those are the `half` crate's types, whose operators and conversions are software. Here each is one
//! instruction, where the architecture has it: sm_53 for `f16`, and sm_80 for `bf16` and for `min` and
//! `max`. On older ones and on the host the results are the same, but for the bits of a NaN and which of
//! two zeros is the lesser. Every operation rounds once, to the nearest.

use bytemuck::{Pod, Zeroable};
use core::{fmt, ops};
use half::{bf16, f16};

/// `f16` and `bf16`, one at a time. The names are those of CUDA C++.
pub trait Half: Pod + crate::float::sealed::Sealed {
    /// Two of them in one register.
    type Pair: Pod;

    /// The nearest to `value`.
    fn narrow(value: f32) -> Self;
    /// The same number.
    fn widen(self) -> f32;
    /// `self + other`.
    #[must_use]
    fn hadd(self, other: Self) -> Self;
    /// `self - other`.
    #[must_use]
    fn hsub(self, other: Self) -> Self;
    /// `self * other`.
    #[must_use]
    fn hmul(self, other: Self) -> Self;
    /// `self * factor + addend`.
    #[must_use]
    fn hfma(self, factor: Self, addend: Self) -> Self;
}

macro_rules! pairs {
    ($($pair:ident of $half:ident from $arch:literal;)*) => {$(
        #[doc = concat!("Two `", stringify!($half), "` in one register, the first in its low half. It works on each apart.")]
        #[derive(Clone, Copy, Default)]
        #[repr(transparent)]
        pub struct $pair(pub(crate) u32);

        // SAFETY: it is a `u32`.
        unsafe impl Zeroable for $pair {}
        // SAFETY: likewise.
        unsafe impl Pod for $pair {}

        impl $pair {
            /// These two.
            #[inline(always)]
            pub const fn new(first: $half, second: $half) -> Self {
                Self(first.to_bits() as u32 | (second.to_bits() as u32) << 16)
            }

            /// The same twice.
            #[inline(always)]
            pub const fn splat(value: $half) -> Self {
                Self::new(value, value)
            }

            /// The nearest to each.
            #[inline(always)]
            pub fn from_f32s([first, second]: [f32; 2]) -> Self {
                if !cfg!(target_feature = "compute_80") {
                    return Self::new($half::narrow(first), $half::narrow(second));
                }
                let bits;
                pure!(concat!("cvt.rn.", stringify!($half), "x2.f32 {}, {}, {};"), out(reg32) bits, in(reg32) second, in(reg32) first);
                Self(bits)
            }

            /// The first and the second.
            #[inline(always)]
            pub const fn to_array(self) -> [$half; 2] {
                [$half::from_bits(self.0 as u16), $half::from_bits((self.0 >> 16) as u16)]
            }

            /// The same two numbers.
            #[inline(always)]
            pub fn to_f32s(self) -> [f32; 2] {
                let [first, second] = self.to_array();
                [first.widen(), second.widen()]
            }

            /// `self * factor + addend`.
            #[inline(always)]
            #[must_use]
            pub fn mul_add(self, factor: Self, addend: Self) -> Self {
                if !cfg!(target_feature = $arch) {
                    let ([a, b], [c, d], [e, f]) = (self.to_f32s(), factor.to_f32s(), addend.to_f32s());
                    return Self::from_f32s([mul_add_to_odd(a, c, e), mul_add_to_odd(b, d, f)]);
                }
                let bits;
                pure!(
                    concat!("fma.rn.", stringify!($half), "x2 {}, {}, {}, {};"),
                    out(reg32) bits, in(reg32) self.0, in(reg32) factor.0, in(reg32) addend.0
                );
                Self(bits)
            }

            /// Without the signs.
            #[inline(always)]
            #[must_use]
            pub const fn abs(self) -> Self {
                Self(self.0 & !SIGNS)
            }

            pairs!(@pick $half min "lesser");
            pairs!(@pick $half max "greater");
        }

        pairs!(@operator $pair Add add AddAssign add_assign |a, b| a.mul_add(Self::splat($half::ONE), b));
        pairs!(@operator $pair Sub sub SubAssign sub_assign |a, b| b.mul_add(Self::splat($half::NEG_ONE), a));
        pairs!(@operator $pair Mul mul MulAssign mul_assign |a, b| a.mul_add(b, Self::splat($half::NEG_ZERO)));

        impl ops::Neg for $pair {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                Self(self.0 ^ SIGNS)
            }
        }

        impl PartialEq for $pair {
            fn eq(&self, other: &Self) -> bool {
                self.to_array() == other.to_array()
            }
        }

        impl fmt::Debug for $pair {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.to_array().fmt(f)
            }
        }

        impl crate::float::sealed::Sealed for $half {}

        impl Half for $half {
            type Pair = $pair;

            #[inline(always)]
            fn narrow(value: f32) -> Self {
                if !cfg!(target_feature = $arch) {
                    return Self::from_f32(value);
                }
                let bits;
                pure!(concat!("cvt.rn.", stringify!($half), ".f32 {}, {};"), out(reg16) bits, in(reg32) value);
                Self::from_bits(bits)
            }

            #[inline(always)]
            fn widen(self) -> f32 {
                pastey::paste!([<widen_ $half>](self))
            }

            #[inline(always)]
            fn hadd(self, other: Self) -> Self {
                ($pair::splat(self) + $pair::splat(other)).to_array()[0]
            }

            #[inline(always)]
            fn hsub(self, other: Self) -> Self {
                ($pair::splat(self) - $pair::splat(other)).to_array()[0]
            }

            #[inline(always)]
            fn hmul(self, other: Self) -> Self {
                ($pair::splat(self) * $pair::splat(other)).to_array()[0]
            }

            #[inline(always)]
            fn hfma(self, factor: Self, addend: Self) -> Self {
                $pair::splat(self).mul_add($pair::splat(factor), $pair::splat(addend)).to_array()[0]
            }
        }
    )*};
    (@pick $half:ident $name:ident $which:literal) => {
        #[doc = concat!("The ", $which, ", or the one that is not NaN.")]
        #[inline(always)]
        #[must_use]
        pub fn $name(self, other: Self) -> Self {
            if !cfg!(target_feature = "compute_80") {
                let ([a, b], [c, d]) = (self.to_f32s(), other.to_f32s());
                return Self::from_f32s([a.$name(c), b.$name(d)]);
            }
            let bits;
            pure!(concat!(stringify!($name), ".", stringify!($half), "x2 {}, {}, {};"), out(reg32) bits, in(reg32) self.0, in(reg32) other.0);
            Self(bits)
        }
    };
    // Ampere has no other `bf16` arithmetic than `fma`, which is no slower.
    (@operator $pair:ident $trait:ident $name:ident $assign_trait:ident $assign:ident |$a:ident, $b:ident| $body:expr) => {
        impl ops::$trait for $pair {
            type Output = Self;

            #[inline(always)]
            fn $name(self, $b: Self) -> Self {
                let $a = self;
                $body
            }
        }

        impl ops::$assign_trait for $pair {
            #[inline(always)]
            fn $assign(&mut self, other: Self) {
                *self = ops::$trait::$name(*self, other);
            }
        }
    };
}

const SIGNS: u32 = 0x8000_8000;

pairs! {
    F16x2 of f16 from "compute_53";
    Bf16x2 of bf16 from "compute_80";
}

#[inline(always)]
fn widen_f16(value: f16) -> f32 {
    if !cfg!(target_os = "cuda") {
        return value.to_f32();
    }
    let wide;
    pure!("cvt.f32.f16 {}, {};", out(reg32) wide, in(reg16) value.to_bits());
    wide
}

#[inline(always)]
fn widen_bf16(value: bf16) -> f32 {
    f32::from_bits(u32::from(value.to_bits()) << 16)
}

/// `a * b + c`, with the last bit set if it is inexact, so that rounding it further is rounding once.
fn mul_add_to_odd(a: f32, b: f32, c: f32) -> f32 {
    // The product is exact, and the rest is Knuth's error of a sum.
    let (product, addend) = (f64::from(a) * f64::from(b), f64::from(c));
    let sum = product + addend;
    let of_addend = sum - product;
    let error = (product - (sum - of_addend)) + (addend - of_addend);
    let nearest = sum as f32;
    let excess = (sum - f64::from(nearest)) + error;
    if excess == 0.0 || !nearest.is_finite() || nearest.to_bits() & 1 == 1 {
        nearest
    } else if excess > 0.0 {
        nearest.next_up()
    } else {
        nearest.next_down()
    }
}
