use crate::cases::*;
use warpkiln::{Result, prelude::*};

fn inclusive<T: Sample>(values: &[T]) -> impl Iterator<Item = T> {
    values.iter().scan(None, |total: &mut Option<T>, &value| {
        Some(*total.insert(total.map_or(value, |total| total.then(value))))
    })
}

fn exclusive<T: Sample>(values: &[T], initial: T) -> impl Iterator<Item = T> {
    values.iter().scan(initial, |total, &value| Some(std::mem::replace(total, total.then(value))))
}

fn scans<T: Sample>(groups: usize) -> Result<()> {
    let (device, tile) = (device(), tile::<T>(tuning::SCAN_BYTES));
    for (len, mut rng) in sizes(&device, tile, &[(32 * groups + 2) * tile + 5]) {
        let (values, initial) = (T::many(len + 1, &mut rng), T::random(&mut rng));
        let buffer = device.upload(&values)?;
        assert_same(
            &buffer.view(..len).inclusive_scan(T::then)?,
            &Vec::from_iter(inclusive(&values[..len])),
        );

        // Neither side is aligned here, and the output's neighbours must stay.
        let mut out = device.filled(initial, len + 2)?;
        buffer.view(1..).exclusive_scan_into(initial, T::then, out.view_mut(1..len + 1))?;
        assert_same(
            &out,
            &Vec::from_iter(
                [initial].into_iter().chain(exclusive(&values[1..], initial)).chain([initial]),
            ),
        );
    }
    Ok(())
}

#[test]
fn scans_keep_the_order() -> Result<()> {
    scans::<u8>(0)?;
    scans::<u32>(1)?;
    scans::<Large>(2)
}

fn scans_segments<T: Sample>() -> Result<()> {
    let device = device();
    for (len, mut rng) in
        sizes(&device, tuning::THREADS * if size_of::<T>() == 4 { 20 } else { 7 }, &[30_001])
    {
        let (values, initial, offsets) =
            (T::many(len, &mut rng), T::random(&mut rng), offsets(len, &mut rng));
        let segments = offsets.windows(2).map(|pair| &values[pair[0] as usize..pair[1] as usize]);
        let inclusive = Vec::from_iter(segments.clone().flat_map(inclusive));
        let exclusive = Vec::from_iter(segments.flat_map(|items| exclusive(items, initial)));
        let (values, keys, offsets) =
            (device.upload(&values)?, device.upload(&keys(&offsets))?, device.upload(&offsets)?);
        assert_same(&values.inclusive_scan_by_key(&keys, T::then)?, &inclusive);
        assert_same(&values.exclusive_scan_by_key(&keys, initial, T::then)?, &exclusive);
        assert_same(&values.segmented_inclusive_scan(&offsets, T::then)?, &inclusive);
        assert_same(&values.segmented_exclusive_scan(&offsets, initial, T::then)?, &exclusive);
    }
    Ok(())
}

#[test]
fn scans_start_again_in_each_segment() -> Result<()> {
    scans_segments::<u32>()?;
    scans_segments::<Medium>()
}

/// The operator joins ranges of indices, and panics unless they meet.
#[test]
fn an_operator_sees_only_neighbouring_items() -> Result<()> {
    let device = device();
    let join = |a: (u32, u32), b: (u32, u32)| {
        assert!(a.1 == b.0 && a.0 < a.1 && b.0 < b.1);
        (a.0, b.1)
    };
    for (len, _) in sizes(&device, tile::<(u32, u32)>(tuning::SCAN_BYTES), &[]) {
        let ranges = device.iter(1..len as u32 + 1).map(|i| (i, i + 1));
        assert_same(
            &ranges.clone().inclusive_scan(join)?,
            &Vec::from_iter((0..len as u32).map(|i| (1, i + 2))),
        );
        assert_eq!(ranges.reduce((0, 1), join)?, (0, len as u32 + 1));
    }
    Ok(())
}

#[test]
fn a_float_scan_has_the_same_bits_in_every_run() -> Result<()> {
    let device = device();
    let (len, runs) = if is_small(&device) { (20_000, 1) } else { (20_000_000, 20) };
    let values = device.upload(&floats(len, &mut fastrand::Rng::with_seed(2)))?;
    let scan = || values.inclusive_scan(|a, b| a + b);
    let first = scan()?.download()?;
    for _ in 0..runs {
        assert_same(&scan()?, &first);
    }
    Ok(())
}
