//! The cases and their inputs, which cub.cu repeats.

use crate::timing::{Measured, time};
use std::fmt::Debug;
use warpkiln::{Result, algorithms::Key, prelude::*};

pub const CASES: [&str; 17] = [
    "reduce",
    "scan",
    "filter",
    "sort",
    "sort-pairs",
    "argmin",
    "count",
    "partition",
    "unique",
    "merge-sort",
    "reduce-by-key",
    "scan-by-key",
    "segmented-reduce",
    "histogram",
    "gather",
    "scatter",
    "search",
];

pub trait Element: DeviceData + PartialEq + Debug {
    type Key: Key + DeviceData + Ord;

    fn new(bits: u64) -> Self;
    fn key(&self) -> Self::Key;
    fn low(&self) -> u32;
    fn plus(self, other: Self) -> Self;
    fn sort(values: &mut Buffer<Self>) -> Result<()>;
}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl Element for $ty {
            type Key = Self;

            fn new(bits: u64) -> Self {
                bits as Self
            }

            fn key(&self) -> Self {
                *self
            }

            fn low(&self) -> u32 {
                *self as u32
            }

            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            fn sort(values: &mut Buffer<Self>) -> Result<()> {
                values.sort()
            }
        }
    )*};
}
numbers!(u32, u64);

/// Its key is the first word.
#[derive(Clone, Copy, Debug, PartialEq, DeviceData)]
#[repr(C, align(16))]
pub struct Quad(u32, u32, u32, u32);

impl Element for Quad {
    type Key = u32;

    fn new(bits: u64) -> Self {
        Self(bits as u32, (bits >> 32) as u32, (bits >> 8) as u32, (bits >> 16) as u32)
    }

    fn key(&self) -> u32 {
        self.0
    }

    fn low(&self) -> u32 {
        self.0
    }

    fn plus(self, other: Self) -> Self {
        Self(self.0.plus(other.0), self.1.plus(other.1), self.2.plus(other.2), self.3.plus(other.3))
    }

    fn sort(values: &mut Buffer<Self>) -> Result<()> {
        values.sort_by_key(Self::key)
    }
}

fn random(index: usize) -> u64 {
    let bits = (index as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ bits >> 31
}

/// Runs of uneven length, 16 on average.
fn run_of(index: usize) -> u64 {
    (index as u64 + random(index / 16) % 16) / 16
}

fn checksum<T: DeviceData>(values: View<T>, low: impl Fn(&T) -> u32 + Sync) -> Result<u64> {
    let terms =
        values.iter().enumerate().map(|(i, value)| (i as u64 + 1).wrapping_mul(low(&value).into()));
    terms.reduce(0, u64::wrapping_add)
}

/// It is given an output, and a place for a count.
type Work<'a, T> = &'a mut dyn FnMut(&mut Buffer<T>, &mut Buffer<usize>) -> Result<()>;

pub fn run<T: Element>(device: &Device, case: &str, len: usize) -> Result<Measured> {
    let values = &device.from_fn(len, |i| T::new(random(i)))?;
    let (mut out, mut count) = (device.zeroed::<T>(len)?, device.filled(len, 1)?);
    let (zero, is_odd) = (T::new(0), |value: &T| value.low() & 1 == 1);
    let runs = || device.from_fn(len, |i| run_of(i) as u32);
    let permutation = || device.from_fn(len, |i| (i.wrapping_mul(0x9E37_79B1) % len) as u32);
    let mut timed = |work: Work<T>| time(device, len, || work(&mut out, &mut count));
    // A sort needs its input back each time, and the time for that is taken off.
    let less = |all: [f64; 2], copy: [f64; 2]| [all[0] - copy[0], all[1] - copy[1]];
    let mut sorted = |sort: &dyn Fn(&mut Buffer<T>) -> Result<()>| {
        let copy = timed(&mut |out, _| device.copy(values, out))?;
        Result::<_>::Ok(less(
            timed(&mut |out, _| device.copy(values, &mut *out).and_then(|()| sort(out)))?,
            copy,
        ))
    };
    let measured =
        |[in_graph, in_calls]: [f64; 2], checksum| Ok(Measured { in_graph, in_calls, checksum });

    let times = match case {
        "sort" => sorted(&T::sort)?,
        "merge-sort" => sorted(&|out| out.sort_by(|a, b| a.key().cmp(&b.key())))?,
        "sort-pairs" => {
            let keys = device.from_fn(len, |i| T::new(random(len + i)).key())?;
            let mut moved = keys.collect()?;
            let copy =
                timed(&mut |out, _| device.copy(&keys, &mut moved).and(device.copy(values, out)))?;
            let all = timed(&mut |out, _| {
                device.copy(&keys, &mut moved).and(device.copy(values, &mut *out))?;
                moved.sort_with(out)
            })?;
            less(all, copy)
        }
        "reduce" => timed(&mut |out, _| values.reduce_into(zero, T::plus, out.view_mut(..1)))?,
        "scan" => timed(&mut |out, _| values.exclusive_scan_into(zero, T::plus, out))?,
        "filter" => timed(&mut |out, count| values.filter_into(is_odd, out, count))?,
        "partition" => {
            let mut even = device.zeroed(len)?;
            timed(&mut |out, count| values.partition_into(is_odd, out, &mut even, count))?
        }
        "unique" => {
            let values = device.from_fn(len, |i| T::new(run_of(i)))?;
            timed(&mut |out, count| values.unique_into(out, count))?
        }
        "reduce-by-key" => {
            let (keys, mut distinct) = (runs()?, device.zeroed(len)?);
            timed(&mut |out, count| {
                values.reduce_by_key_into(&keys, T::plus, &mut distinct, out, count)
            })?
        }
        "scan-by-key" => {
            let keys = runs()?;
            timed(&mut |out, _| values.inclusive_scan_by_key_into(&keys, T::plus, out))?
        }
        "segmented-reduce" => {
            let segments = len / 1000;
            let offsets = device.from_fn(segments + 1, |i| {
                (i * 1000).saturating_sub(random(i) as usize % 1000) as u32
            })?;
            timed(&mut |out, _| {
                values.segmented_reduce_into(&offsets, zero, T::plus, out.view_mut(..segments))
            })?
        }
        "gather" => {
            let indices = permutation()?;
            timed(&mut |out, _| indices.gather_into(values, out))?
        }
        "scatter" => {
            let indices = permutation()?;
            timed(&mut |out, _| values.scatter_into(&indices, out))?
        }
        "count" => {
            let times = timed(&mut |_, count| values.count_into(is_odd, count))?;
            return measured(times, count.download()?[0] as u64);
        }
        "argmin" => {
            let mut index = device.zeroed(1)?;
            let times =
                timed(&mut |_, _| values.iter().map(|value| value.key()).argmin_into(&mut index))?;
            return measured(times, index.download()?[0].unwrap_or(len) as u64);
        }
        "histogram" => {
            let mut bins = device.zeroed(256)?;
            let times = timed(&mut |_, _| {
                values.iter().map(|value| value.low() >> 24).histogram_into(256, &mut bins)
            })?;
            return measured(times, checksum(bins.view(..), |&count| count as u32)?);
        }
        "search" => {
            let table = device.from_fn(len, |i| T::new(2 * i as u64).key())?;
            let (needles, mut found) = (
                device.from_fn(len, |i| T::new(random(i) % (2 * len as u64)))?,
                device.zeroed(len)?,
            );
            let times = timed(&mut |_, _| {
                needles.iter().map(|needle| needle.key()).lower_bounds_into(&table, &mut found)
            })?;
            return measured(times, checksum(found.view(..), |&index| index as u32)?);
        }
        _ => unreachable!("the options allow no other"),
    };
    measured(times, checksum(out.view(..count.download()?[0]), T::low)?)
}
