//! Keys as unsigned integers of the same order, which a radix sort takes apart.

use cuda_std::{DeviceData, bf16, f16};
use std::cmp::Reverse;

/// A type that a radix sort can order: an integer, a float, `bool`, `char`, a [`Reverse`] of a key, or a pair of keys
/// of up to 64 bits each. The order is `Ord`'s, or for floats `total_cmp`'s.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a key that a radix sort can order",
    note = "a key is an integer, a float, `bool`, `char`, a `Reverse` of a key, or a pair of keys",
    note = "for any other type, use the method that ends in `_by_key` or `_by`"
)]
pub trait Key: Copy + sealed::Sealed {
    #[doc(hidden)]
    type Bits: Unsigned;

    /// A number in the same order: the key itself if it is one, so that a sort can find it among a value's fields.
    #[doc(hidden)]
    type Number: Key + DeviceData;

    #[doc(hidden)]
    fn to_number(self) -> Self::Number;

    #[doc(hidden)]
    fn to_ordered(self) -> Self::Bits;

    #[doc(hidden)]
    fn from_ordered(bits: Self::Bits) -> Self;
}

mod sealed {
    pub trait Sealed {}
}

pub trait Unsigned: Key<Bits = Self> + DeviceData + Ord + std::ops::Not<Output = Self> {
    const MAX: Self;

    /// It is 0 for the second byte of a `u8`.
    fn byte(self, index: u32) -> u32;
}

macro_rules! unsigned {
    ($($ty:ty as $wide:ty),*) => {$(
        impl Unsigned for $ty {
            const MAX: Self = <$ty>::MAX;

            #[inline(always)]
            fn byte(self, index: u32) -> u32 {
                (self as $wide).wrapping_shr(index * 8) as u32 & 0xFF
            }
        }
    )*};
}
unsigned!(u8 as u32, u16 as u32, u32 as u32, u64 as u64, u128 as u128);

macro_rules! keys {
    ($($ty:ty: $bits:ty, |$key:ident| $to:expr, |$ordered:ident| $from:expr;)*) => {$(
        impl sealed::Sealed for $ty {}

        impl Key for $ty {
            type Bits = $bits;
            type Number = Self;

            #[inline(always)]
            fn to_number(self) -> Self {
                self
            }

            #[inline(always)]
            fn to_ordered(self) -> $bits {
                let $key = self;
                $to
            }

            #[inline(always)]
            fn from_ordered($ordered: $bits) -> Self {
                $from
            }
        }
    )*};
}

macro_rules! integers {
    ($($ty:ty: $bits:ty),*) => {
        keys! { $($ty: $bits, |key| (key ^ <$ty>::MIN) as $bits, |bits| bits as $ty ^ <$ty>::MIN;)* }
    };
}
integers!(u8: u8, u16: u16, u32: u32, u64: u64, u128: u128, usize: u64);
integers!(i8: u8, i16: u16, i32: u32, i64: u64, i128: u128, isize: u64);

/// A negative float has all its bits flipped, and a positive one its sign.
macro_rules! floats {
    ($($ty:ty: $bits:ty),*) => {
        keys! {$(
            $ty: $bits,
            |key| {
                let (bits, last) = (key.to_bits(), <$bits>::BITS - 1);
                bits ^ ((bits.cast_signed() >> last).cast_unsigned() | 1 << last)
            },
            |bits| {
                let last = <$bits>::BITS - 1;
                <$ty>::from_bits(bits ^ ((!bits.cast_signed() >> last).cast_unsigned() | 1 << last))
            };
        )*}
    };
}
floats!(f16: u16, bf16: u16, f32: u32, f64: u64);

keys! {
    bool: u8, |key| key.into(), |bits| bits != 0;
    char: u32, |key| key.into(), |bits| char::from_u32(bits).unwrap_or_default();
}

impl<K: Key> sealed::Sealed for Reverse<K> {}

impl<K: Key> Key for Reverse<K> {
    type Bits = K::Bits;
    type Number = Self::Bits;

    #[inline(always)]
    fn to_number(self) -> Self::Bits {
        self.to_ordered()
    }

    #[inline(always)]
    fn to_ordered(self) -> K::Bits {
        !self.0.to_ordered()
    }

    #[inline(always)]
    fn from_ordered(bits: K::Bits) -> Self {
        Self(K::from_ordered(!bits))
    }
}

/// Two integers side by side in a wider one.
pub trait Joins<Low>: Sized {
    type Joined: Unsigned;

    fn join(self, low: Low) -> Self::Joined;
    fn split(joined: Self::Joined) -> (Self, Low);
}

macro_rules! joins {
    ($($joined:ty: $($high:ty | $low:ty),*;)*) => {$($(
        impl Joins<$low> for $high {
            type Joined = $joined;

            #[inline(always)]
            fn join(self, low: $low) -> $joined {
                <$joined>::from(self) << <$low>::BITS | <$joined>::from(low)
            }

            #[inline(always)]
            fn split(joined: $joined) -> (Self, $low) {
                ((joined >> <$low>::BITS) as Self, joined as $low)
            }
        }
    )*)*};
}

joins! {
    u16: u8 | u8;
    u32: u8 | u16, u16 | u8, u16 | u16;
    u64: u8 | u32, u16 | u32, u32 | u8, u32 | u16, u32 | u32;
    u128: u8 | u64, u16 | u64, u32 | u64, u64 | u8, u64 | u16, u64 | u32, u64 | u64;
}

impl<A: Key, B: Key> sealed::Sealed for (A, B) {}

impl<A: Key<Bits: Joins<B::Bits>>, B: Key> Key for (A, B) {
    type Bits = <A::Bits as Joins<B::Bits>>::Joined;
    type Number = Self::Bits;

    #[inline(always)]
    fn to_number(self) -> Self::Bits {
        self.to_ordered()
    }

    #[inline(always)]
    fn to_ordered(self) -> Self::Bits {
        self.0.to_ordered().join(self.1.to_ordered())
    }

    #[inline(always)]
    fn from_ordered(bits: Self::Bits) -> Self {
        let (high, low) = A::Bits::split(bits);
        (A::from_ordered(high), B::from_ordered(low))
    }
}
