use crate::cases::{tuning::*, *};
use fastrand::Rng;
use std::{
    cmp::{Ordering, Reverse},
    fmt::Debug,
};
use warpkiln::{Result, algorithms::Key, prelude::*};

/// Each byte is random, the same in all keys, or one of a few values, so that passes are skipped and keys tie.
fn patterns(len: usize, rng: &mut Rng) -> impl Iterator<Item = u128> {
    let mask = u128::from_le_bytes([(); 16].map(|()| [0, 0x81, 0xFF, 0xFF][rng.usize(..4)]));
    let fixed = rng.u128(..) & !mask;
    (0..len).map(move |_| rng.u128(..) & mask | fixed)
}

/// A GPU also gets one that is long enough for a radix sort's roomy tiles.
fn lengths(device: &Device, tile: usize, first: &[usize], is_thorough: bool) -> Vec<(usize, Rng)> {
    let all = sizes(device, tile, first).filter(|size| size.0 < FEWEST_FOR_ROOMY);
    let long = (!is_small(device)).then(|| (FEWEST_FOR_ROOMY + 77, Rng::with_seed(6)));
    all.take(if is_thorough { usize::MAX } else { 5 }).chain(long).collect()
}

fn sorts<K: Key + DeviceData + Ord + Debug>(is_thorough: bool, key: fn(u128) -> K) -> Result<()> {
    let (device, tile) = (device(), THREADS * radix_items(size_of::<K>(), 0, false));
    for (len, mut rng) in lengths(&device, tile, &[tile + 77, 300, 301], is_thorough) {
        let mut keys = Vec::from_iter(patterns(len + 2, &mut rng).map(key));
        let mut buffer = device.upload(&keys)?;
        buffer.view_mut(1..len + 1).sort()?;
        keys[1..len + 1].sort();
        assert_same(&buffer, &keys);
    }
    Ok(())
}

#[test]
fn integers_and_pairs_are_sorted() -> Result<()> {
    sorts(true, |bits| bits as u32)?;
    sorts(false, |bits| bits as i8)?;
    sorts(false, |bits| bits as i64)?;
    sorts(false, |bits| (bits as i64, bits >> 64 & 1 == 1))
}

#[test]
fn floats_are_sorted_as_by_total_cmp() -> Result<()> {
    let device = device();
    let mut keys =
        strange_floats(if is_small(&device) { 20_000 } else { 10_000_000 }, &mut Rng::with_seed(3));
    let mut buffer = device.upload(&keys)?;
    buffer.sort()?;
    keys.sort_by(f32::total_cmp);
    assert!(
        buffer.download()?.iter().map(|key| key.to_bits()).eq(keys.iter().map(|key| key.to_bits()))
    );
    Ok(())
}

#[test]
fn every_key_has_the_order_of_its_type() {
    fn check<K: Key + PartialOrd + Debug>(rising: &[K]) {
        assert!(
            rising.is_sorted() && rising.is_sorted_by(|a, b| a.to_ordered() < b.to_ordered()),
            "{rising:?}"
        );
        rising.iter().for_each(|&key| assert_eq!(K::from_ordered(key.to_ordered()), key));
    }
    let floats = [f64::NEG_INFINITY, -2.0, -0.5, -0.0, 0.0, 0.5, 2.0, f64::INFINITY];
    check(&floats);
    check(&floats.map(f16::from_f64));
    check(&floats.map(bf16::from_f64));
    check(&[i16::MIN, -1, 0, i16::MAX]);
    check(&[i128::MIN, -1, 0, i128::MAX]);
    check(&['\0', 'a', char::MAX]);
    check(&[(false, Reverse(7i32)), (false, Reverse(-7)), (true, Reverse(9))]);
}

fn sorts_pairs<V: Sample>(is_thorough: bool) -> Result<()> {
    let (device, tile) = (device(), THREADS * radix_items(4, size_of::<V>(), false));
    for (len, mut rng) in lengths(&device, tile, &[3 * tile + 77, 300], is_thorough) {
        let (values, keys) = (
            V::many(len, &mut rng),
            Vec::from_iter(patterns(len, &mut rng).map(|bits| bits as u32)),
        );
        let (mut key_buffer, mut value_buffer) = (device.upload(&keys)?, device.upload(&values)?);
        key_buffer.sort_with(&mut value_buffer)?;
        let mut pairs = Vec::from_iter(keys.into_iter().zip(values));
        pairs.sort_by_key(|pair| pair.0);
        let (keys, values): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        assert_same(&key_buffer, &keys);
        assert_same(&value_buffer, &values);
    }
    Ok(())
}

#[test]
fn values_follow_their_keys_stably() -> Result<()> {
    sorts_pairs::<u32>(true)?;
    sorts_pairs::<Medium>(false)?;
    sorts_pairs::<Large>(false)
}

#[test]
fn a_key_may_come_from_a_buffer_and_be_reversed() -> Result<()> {
    let (device, mut rng) = (device(), Rng::with_seed(4));
    let (mut values, table) =
        (u32::many(10_000, &mut rng), Vec::from_iter((0..100).map(|_| rng.i32(-20..20))));
    let (mut buffer, on_device) = (device.upload(&values)?, device.upload(&table)?);
    buffer.sort_by_key(|&value| Reverse(on_device[value as usize % 100]))?;
    values.sort_by_key(|&value| Reverse(table[value as usize % 100]));
    assert_same(&buffer, &values);
    Ok(())
}

/// By a field, by what is one for all values but the last, and by what is none.
fn sorts_records<K, const N: usize>(
    from: fn(u128) -> K,
    order: fn(&K, &K) -> Ordering,
) -> Result<()>
where
    K: Key + DeviceData + PartialEq + Debug,
{
    let tile = THREADS * radix_items(size_of::<K>(), size_of::<[K; N]>(), false);
    let device = device();
    for (len, mut rng) in lengths(&device, tile, &[2 * tile + 77, 300], false) {
        let keys = Vec::from_iter(patterns(len, &mut rng).map(from));
        for field in [0, N - 1] {
            for mixed in [0, 1, len / 2] {
                let mut values = Vec::from_iter(keys.iter().enumerate().map(|(index, &key)| {
                    let mut value = [(); N].map(|()| from(rng.u128(..)));
                    value[field] = key;
                    value[1] = from(u128::from(index + mixed >= len));
                    value
                }));
                let plain = from(0);
                let key = move |value: &[K; N]| {
                    value[if value[1] == plain { field } else { N - 1 - field }]
                };
                let mut buffer = device.upload(&values)?;
                buffer.sort_by_key(key)?;
                values.sort_by(|a, b| order(&key(a), &key(b)));
                assert_same(&buffer, &values);
            }
        }
    }
    Ok(())
}

#[test]
fn large_values_are_sorted_by_a_key() -> Result<()> {
    let (device, tile) = (device(), THREADS * radix_items(4, 4, false));
    for (len, mut rng) in lengths(&device, tile, &[tile + 77, 300], false) {
        let mut values = Large::many(len, &mut rng);
        let (mut buffer, key) = (device.upload(&values)?, |value: &Large| value.add % 1000);
        buffer.sort_by_key(key)?;
        values.sort_by_key(key);
        assert_same(&buffer, &values);
    }
    Ok(())
}

#[test]
fn a_key_is_read_from_its_value_only_if_it_is_always_there() -> Result<()> {
    sorts_records::<f32, 4>(|bits| bits as i32 as f32, f32::total_cmp)?;
    sorts_records::<i16, 3>(|bits| bits as i16, i16::cmp)
}

fn merges<T: Sample>(is_thorough: bool) -> Result<()> {
    let (device, tile) = (device(), THREADS * merge_items(size_of::<T>()));
    for (len, mut rng) in lengths(&device, tile, &[4 * tile + 77, 300], is_thorough) {
        let (mut values, classes) = (T::many(len, &mut rng), [3, 1000, u32::MAX][rng.usize(..3)]);
        let (mut buffer, compare) = (device.upload(&values)?, |a: &T, b: &T| {
            (a.hash() % classes).cmp(&(b.hash() % classes))
        });
        buffer.sort_by(compare)?;
        values.sort_by(compare);
        assert_same(&buffer, &values);
    }
    Ok(())
}

#[test]
fn a_comparison_sorts_stably() -> Result<()> {
    merges::<u32>(true)?;
    merges::<Medium>(false)?;
    merges::<Large>(false)
}

#[test]
fn an_inconsistent_comparison_loses_nothing() -> Result<()> {
    let (device, tile) = (device(), (THREADS * merge_items(4)) as u32);
    let most = if is_small(&device) { 9 } else { 1000 };
    // Values that are further apart than `trusted` compare at random, so the fault shows at different stages.
    for (len, trusted) in
        [(900, 0), (4 * tile, 0), (5 * tile, tile), (most * tile + 5, 2 * tile), (most * tile, 0)]
    {
        let mut buffer = device.iter(0..len).collect()?;
        buffer.sort_by(|&a, &b| match a.abs_diff(b) < trusted {
            true => b.cmp(&a),
            false => ((a ^ b.rotate_left(9)).wrapping_mul(0x9E37_79B9) >> 30).cmp(&2),
        })?;
        let mut found = buffer.download()?;
        found.sort();
        assert!(found.into_iter().eq(0..len), "of {len}");
    }
    Ok(())
}
