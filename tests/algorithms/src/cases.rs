//! The device, the sizes and the types that the tests share.

use fastrand::Rng;
use std::{fmt::Debug, sync::LazyLock};
use warpkiln::prelude::*;

#[allow(dead_code, reason = "only the tile sizes are needed")]
#[path = "../../../crates/warpkiln/src/algorithms/kernels/tuning.rs"]
pub mod tuning;

/// A stream of the test's own.
pub fn device() -> Device {
    static DEVICE: LazyLock<Device> = LazyLock::new(|| Device::auto().unwrap());
    DEVICE.new_stream().unwrap()
}

pub fn is_small(device: &Device) -> bool {
    device.is_cpu() || is_sanitized()
}

/// Whether the bundle's runner has started this program under compute-sanitizer.
pub fn is_sanitized() -> bool {
    std::env::var_os("GPU_TESTS_IN_SANITIZER").is_some()
}

/// Sizes around a warp's part of a tile, one tile and two, with `further` ones. A GPU has time for every multiple of
/// 256 that could be a tile, and for enough tiles that blocks wait for each other.
pub fn sizes(
    device: &Device,
    tile: usize,
    further: &[usize],
) -> impl Iterator<Item = (usize, Rng)> + use<> {
    let mut edges = vec![1, 32, tile / 8, tile, 2 * tile];
    let mut sizes = further.to_vec();
    if !is_small(device) {
        edges.extend(
            (1..=64)
                .map(|count| 256 * count)
                .chain([31, 32, 33, 64, 1024, 1056].map(|count| count * tile)),
        );
        sizes.extend([100_003, 1_000_003]);
    }
    sizes.extend(edges.iter().flat_map(|edge| [edge - 1, *edge, edge + 1]));
    sizes.into_iter().map(|size| (size, Rng::with_seed(size as u64)))
}

/// The tile of an algorithm whose threads each hold so many bytes.
pub fn tile<T>(bytes: usize) -> usize {
    tuning::THREADS * (bytes / size_of::<T>().max(4)).max(1)
}

/// Unlike `assert_eq!`, it does not print a million values.
#[track_caller]
pub fn assert_same<T: DeviceData + PartialEq + Debug>(found: &Buffer<T>, expected: &[T]) {
    let found = found.download().unwrap();
    assert_eq!(found.len(), expected.len(), "the lengths differ");
    if let Some(i) = (0..found.len()).find(|&i| found[i] != expected[i]) {
        panic!("value {i} of {} is {:?}, not {:?}", found.len(), found[i], expected[i]);
    }
}

/// A type with an operator that is associative and, but for `u8`'s, not commutative.
pub trait Sample: DeviceData + PartialEq + Debug {
    fn random(rng: &mut Rng) -> Self;
    fn then(self, later: Self) -> Self;
    fn hash(&self) -> u32;

    fn many(count: usize, rng: &mut Rng) -> Vec<Self> {
        Vec::from_iter((0..count).map(|_| Self::random(rng)))
    }
}

impl Sample for u8 {
    fn random(rng: &mut Rng) -> Self {
        rng.u8(..)
    }

    fn then(self, later: Self) -> Self {
        self.wrapping_add(later)
    }

    fn hash(&self) -> u32 {
        (*self).into()
    }
}

/// The function `x * odd + low` of 16-bit numbers, where `odd` is the high half.
impl Sample for u32 {
    fn random(rng: &mut Rng) -> Self {
        rng.u32(..) | 1 << 16
    }

    fn then(self, later: Self) -> Self {
        let odd = later >> 16;
        ((self >> 16) * odd) << 16 | self.wrapping_mul(odd).wrapping_add(later) & 0xFFFF
    }

    fn hash(&self) -> u32 {
        *self
    }
}

/// Likewise of 32-bit numbers, with padding, a field that has invalid values, and `N` words that add.
#[derive(Clone, Copy, Debug, PartialEq, DeviceData)]
pub struct Affine<const N: usize> {
    pub odd: u32,
    pub add: u32,
    pub flips: bool,
    pub rest: [u32; N],
}

/// The largest that a radix sort moves.
pub type Medium = Affine<1>;
/// It is sorted through indices.
pub type Large = Affine<7>;

impl<const N: usize> Sample for Affine<N> {
    fn random(rng: &mut Rng) -> Self {
        Self {
            odd: rng.u32(..) | 1,
            add: rng.u32(..),
            flips: rng.bool(),
            rest: [(); N].map(|()| rng.u32(..)),
        }
    }

    fn then(self, later: Self) -> Self {
        Self {
            odd: self.odd.wrapping_mul(later.odd),
            add: self.add.wrapping_mul(later.odd).wrapping_add(later.add),
            flips: self.flips ^ later.flips,
            rest: std::array::from_fn(|i| self.rest[i].wrapping_add(later.rest[i])),
        }
    }

    fn hash(&self) -> u32 {
        self.add
    }
}

/// The starts of segments that cover `len` items, and then `len`. They are empty, short and long, in a mix that
/// depends on the seed.
pub fn offsets(len: usize, rng: &mut Rng) -> Vec<u32> {
    let (mut offsets, most_bits) = (vec![0], [2, 7, len.max(1).ilog2() + 1][rng.usize(..3)]);
    let mut end = 0;
    while end < len {
        let bits = rng.u32(..=most_bits);
        end = len.min(end + rng.usize(..=1 << bits));
        offsets.push(end as u32);
    }
    offsets
}

/// A key for each item, which changes at each offset and may come again later.
pub fn keys(offsets: &[u32]) -> Vec<u32> {
    let lengths = offsets.windows(2).map(|pair| pair[1] - pair[0]).filter(|&length| length > 0);
    lengths
        .zip((0..3).cycle())
        .flat_map(|(length, key)| std::iter::repeat_n(key, length as usize))
        .collect()
}

/// Floats of many magnitudes, whose sum depends on how they are grouped.
pub fn floats(count: usize, rng: &mut Rng) -> Vec<f32> {
    Vec::from_iter((0..count).map(|_| (rng.f32() - 0.4) * (1 << rng.u32(..12)) as f32))
}

/// Any bits, with every special value and many ties.
pub fn strange_floats(count: usize, rng: &mut Rng) -> Vec<f32> {
    let special = [0.0, -0.0, f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e-45];
    Vec::from_iter(
        (0..count)
            .map(|_| special.get(rng.usize(..20)).copied().unwrap_or(f32::from_bits(rng.u32(..)))),
    )
}
