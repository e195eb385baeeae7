//! What a radix sort learns before its passes: how many keys have each digit, and whether they are in their values.

use super::{
    histogram::{self, visit},
    lanes::lane,
    source::{Enumerate, Source},
    tuning::{LARGEST_RADIX_VALUE, THREADS},
};
use crate::{
    Device, Result, View, ViewMut,
    algorithms::keys::{Key, Unsigned},
};
use cuda_std::{
    DeviceData,
    atomic::{AtomicU64, Ordering::Relaxed},
    device, kernel, shared, thread, warp,
};
use std::{cell::Cell, marker::PhantomData};

/// There is a thread for each.
pub const DIGITS: usize = THREADS;

/// An even number, so that the last one can end in the caller's buffer.
pub const fn passes<K: Key>() -> usize {
    size_of::<K::Bits>().next_multiple_of(2)
}

/// The places of its words. It starts with each pass's counts.
pub struct Summary<K>(PhantomData<K>);

impl<K: Key> Summary<K> {
    /// A bit for each pass in which all keys have the same digit.
    pub const UNIFORM: usize = passes::<K>() * DIGITS;
    /// A bit for each of [`fields`] that is not the key in every value, and all higher bits. It is 0 if that was not asked.
    const UNLIKE: usize = Self::UNIFORM + 1;
    pub const WORDS: usize = Self::UNIFORM + 16;
}

/// In how many places a value could have its key. Padding could not be relied on to keep it.
const fn fields<K: DeviceData, V: DeviceData>() -> usize {
    let is_readable = V::IS_PLAIN && V::PLAIN_BYTES == size_of::<V>() && K::IS_PLAIN;
    let has_room = size_of::<V>() > size_of::<K>() && align_of::<V>() >= align_of::<K>();
    let is_moved = size_of::<V>() <= LARGEST_RADIX_VALUE;
    if is_readable && has_room && is_moved { size_of::<V>() / size_of::<K>() } else { 0 }
}

/// The offset at which every value has its key, if there is one.
#[inline(always)]
pub fn field_of<K: Key + DeviceData, V: DeviceData>(summary: &[u64]) -> Option<usize> {
    if const { fields::<K, V>() == 0 } {
        return None;
    }
    let unlike = *summary.get(Summary::<K>::UNLIKE)? as u32;
    (unlike != 0 && unlike != u32::MAX).then(|| unlike.trailing_ones() as usize * size_of::<K>())
}

/// Adds to the summary the digits of this block's share of the keys. The whole block calls it.
#[device]
#[inline(always)]
fn count_in_block<K: Key, S: Source>(
    source: &S,
    key: impl Fn(S::Item) -> K,
    summary: &[AtomicU64],
) {
    let (counts, _) = shared::dynamic::<u32>().split_at(passes::<K>() * DIGITS);
    counts.fill(0);
    thread::sync_threads();
    visit(
        source,
        #[inline(always)]
        |item| {
            let bits = key(item).to_ordered();
            #[unroll]
            for pass in 0..const { passes::<K>() } {
                let digit = bits.byte(pass as u32) as usize;
                counts.as_atomics()[pass * DIGITS + digit].fetch_add(1, Relaxed);
            }
        },
    );
    thread::sync_threads();
    let (summary, mut uniform) = (&summary[..Summary::<K>::WORDS], 0);
    #[unroll]
    for pass in 0..const { passes::<K>() } {
        let bin = pass * DIGITS + thread::thread_idx_x() as usize;
        let count = u64::from(counts.get(bin));
        let total = summary[bin].fetch_add(count, Relaxed) + count;
        uniform |= u64::from(total == source.length() as u64) << pass;
    }
    if uniform != 0 {
        summary[Summary::<K>::UNIFORM].fetch_or(uniform, Relaxed);
    }
}

#[kernel(block = THREADS)]
fn count_digits<K: Key, S: Source<Item = K>, G: Fn() -> S + Sync>(keys: G, summary: &[AtomicU64]) {
    count_in_block(&keys(), |key| key, summary);
}

/// Fills in a summary of zeros.
pub fn count<K: Key + DeviceData>(
    device: &Device,
    keys: View<K>,
    summary: ViewMut<u64>,
) -> Result<()> {
    let shape = histogram::shape(device, &keys, passes::<K>() * DIGITS)?;
    device.with(shape).count_digits(move || keys, summary)
}

/// # Safety
/// `keys` is as long as the values.
#[kernel(block = THREADS)]
unsafe fn extract_keys<K, V, S, G, F>(values: G, key: F, keys: *mut K, summary: &[AtomicU64])
where
    K: Key + DeviceData,
    V: DeviceData,
    S: Source<Item = V>,
    G: Fn() -> S + Sync,
    F: Fn(&V) -> K + Sync,
{
    let unlike = Cell::new(u32::MAX << fields::<K, V>());
    count_in_block(
        &Enumerate(values()),
        #[inline(always)]
        |(index, value)| {
            let key = key(&value);
            // SAFETY: as the caller promises, and each index comes to one thread.
            unsafe { keys.add(index).write(key) };
            #[unroll]
            for field in 0..const { fields::<K, V>() } {
                // SAFETY: those bytes are in the value, set and aligned, and any bits are a `K`.
                let own = unsafe { (&raw const value).cast::<K>().add(field).read() };
                unlike
                    .update(|bits| bits | u32::from(own.to_ordered() != key.to_ordered()) << field);
            }
            key
        },
        summary,
    );
    if const { fields::<K, V>() > 0 } {
        let unlike = warp::reduce(unlike.get(), |a, b| a | b);
        if lane() == 0 {
            summary[Summary::<K>::UNLIKE].fetch_or(unlike.into(), Relaxed);
        }
    }
}

/// As [`count`], for the keys that it computes and writes. Panics unless there is room for just those.
pub fn extract<K: Key + DeviceData, V: DeviceData>(
    device: &Device,
    values: View<V>,
    key: &(impl Fn(&V) -> K + Sync),
    keys: ViewMut<K>,
    summary: ViewMut<u64>,
) -> Result<()> {
    assert_eq!(keys.len(), values.len());
    let shape = histogram::shape(device, &values, passes::<K>() * DIGITS)?;
    // SAFETY: the lengths are equal.
    unsafe { device.with(shape).extract_keys(move || values, key, keys, summary) }
}
