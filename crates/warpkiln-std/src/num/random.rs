//! Random numbers that need no state in memory, and that the host can reproduce.
//!
//! The generator is Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy
//! as 1, 2, 3" (2011). It is for simulation, not for secrets.

use crate::GpuFloat;
use core::f64::consts::TAU;

/// Philox4x32-10 itself: 128 random bits for each counter and key.
#[inline]
pub fn philox4x32(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    const MULTIPLIERS: [u64; 2] = [0xD251_1F53, 0xCD9E_8D57];
    const KEY_STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];
    for _ in 0..10 {
        let [a, b, c, d] = counter;
        let (first, second) = (MULTIPLIERS[0] * u64::from(a), MULTIPLIERS[1] * u64::from(c));
        counter = [
            (second >> 32) as u32 ^ b ^ key[0],
            second as u32,
            (first >> 32) as u32 ^ d ^ key[1],
            first as u32,
        ];
        key = [key[0].wrapping_add(KEY_STEPS[0]), key[1].wrapping_add(KEY_STEPS[1])];
    }
    counter
}

/// One of 2⁶⁴ independent streams of a seed. Give each element or thread its own.
///
/// ```
/// # use cuda_std::{prelude::*, random::Philox};
/// #[kernel]
/// pub fn noise(seed: u64, out: Output<f32>) {
///     for (i, out) in out {
///         *out = Philox::new(seed, i as u64).normal_f32();
///     }
/// }
/// ```
///
/// Integers and uniform draws are the same on the host and the GPU. Normal draws may differ in the last
/// digits, as [`GpuFloat`]'s functions do.
#[derive(Clone, Debug)]
pub struct Philox {
    seed: u64,
    stream: u64,
    /// The number of 32-bit words drawn so far.
    position: u64,
    /// What is left of the four words around that position, the next one lowest.
    unused: u128,
}

impl Philox {
    /// The start of a stream. The seed is the key, and the stream is the counter's upper half.
    #[inline]
    pub fn new(seed: u64, stream: u64) -> Self {
        Self { seed, stream, position: 0, unused: 0 }
    }

    /// Moves on as `words` calls of [`Self::next_u32`] would, in constant time.
    #[inline]
    pub fn skip(&mut self, words: u64) {
        self.position = self.position.wrapping_add(words);
        self.refill();
    }

    /// 32 random bits.
    #[inline]
    pub fn next_u32(&mut self) -> u32 {
        if self.position.is_multiple_of(4) {
            self.refill();
        }
        let word = self.unused as u32;
        (self.unused, self.position) = (self.unused >> 32, self.position.wrapping_add(1));
        word
    }

    /// 64 random bits, from two words, the low one first.
    #[inline]
    pub fn next_u64(&mut self) -> u64 {
        u64::from(self.next_u32()) | u64::from(self.next_u32()) << 32
    }

    /// Uniform in `0.0..1.0`, from the top 24 bits of one word.
    #[inline]
    pub fn uniform_f32(&mut self) -> f32 {
        (self.next_u32() >> 8) as f32 / (1 << 24) as f32
    }

    /// Uniform in `0.0..1.0`, from the top 53 bits of two words.
    #[inline]
    pub fn uniform_f64(&mut self) -> f64 {
        (self.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    #[inline]
    fn refill(&mut self) {
        let halves = |number: u64| [number as u32, (number >> 32) as u32];
        let ([a, b], [c, d]) = (halves(self.position / 4), halves(self.stream));
        let words = philox4x32([a, b, c, d], halves(self.seed));
        self.unused = bytemuck::cast::<_, u128>(words) >> (self.position % 4 * 32);
    }
}

macro_rules! normal_draws {
    ($($float:ident: $one:ident, $pair:ident from $uniform:ident;)*) => {
        impl Philox {$(
            /// Two independent draws of mean 0 and variance 1, from two uniform ones, by Box and Muller's method.
            #[inline]
            pub fn $pair(&mut self) -> [$float; 2] {
                let radius = GpuFloat::sqrt(-2.0 * GpuFloat::ln(1.0 - self.$uniform()));
                let (sine, cosine) = GpuFloat::sin_cos(TAU as $float * self.$uniform());
                [radius * cosine, radius * sine]
            }

            #[doc = concat!("The first of a [`Self::", stringify!($pair), "`].")]
            #[inline]
            pub fn $one(&mut self) -> $float {
                self.$pair()[0]
            }
        )*}
    };
}

normal_draws! {
    f32: normal_f32, normal_pair_f32 from uniform_f32;
    f64: normal_f64, normal_pair_f64 from uniform_f64;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_starts_with_the_published_vector() {
        let mut random = Philox::new(0, 0);
        assert_eq!(
            [(); 4].map(|()| random.next_u32()),
            [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]
        );
    }

    #[test]
    fn skipping_is_drawing() {
        for (before, skipped) in
            (0..6).flat_map(|before| (0..10).map(move |skipped| (before, skipped)))
        {
            let mut drawing = Philox::new(7, 9);
            (0..before).for_each(|_| _ = drawing.next_u32());
            let mut skipping = drawing.clone();
            (0..skipped).for_each(|_| _ = drawing.next_u32());
            skipping.skip(skipped);
            assert_eq!([(); 3].map(|()| skipping.next_u64()), [(); 3].map(|()| drawing.next_u64()));
        }
    }
}
