use crate::cases::*;
use warpkiln::{Result, prelude::*};

fn selects<T: Sample>(tiles: usize) -> Result<()> {
    let (device, tile) = (device(), tile::<T>(tuning::SELECT_BYTES));
    for (len, mut rng) in sizes(&device, tile, &[tiles * tile + 5]) {
        let (values, skip, share) =
            (T::many(len + 1, &mut rng), rng.usize(..2), [0, 1, 64, 64, 127, 128][rng.usize(..6)]);
        let (buffer, test) = (device.upload(&values)?, move |value: &T| value.hash() % 128 < share);
        let (view, (passed, failed)) = (
            buffer.view(skip..len + skip),
            values[skip..len + skip].iter().partition::<Vec<T>, _>(|value| test(value)),
        );
        assert_same(&view.filter(test)?, &passed);
        let found = view.partition(test)?;
        assert_same(&found.0, &passed);
        assert_same(&found.1, &failed);
    }
    Ok(())
}

#[test]
fn filter_and_partition_keep_the_order() -> Result<()> {
    selects::<u8>(3)?;
    selects::<u32>(3)?;
    selects::<Large>(3)?;
    // This one is too large to go through shared memory.
    selects::<Affine<20>>(66)
}

#[test]
fn unique_agrees_with_dedup() -> Result<()> {
    let device = device();
    for (len, mut rng) in sizes(&device, tile::<u32>(tuning::SELECT_BYTES), &[]) {
        let mut keys = keys(&offsets(len, &mut rng));
        let (buffer, mut indexed) =
            (device.upload(&keys)?, Vec::from_iter(keys.iter().copied().enumerate()));
        keys.dedup();
        indexed.dedup_by_key(|pair| pair.1);
        assert_same(&buffer.unique()?, &keys);
        assert_same(&buffer.iter().enumerate().unique_by(|a, b| a.1 == b.1)?, &indexed);
    }
    Ok(())
}

#[test]
fn a_test_runs_once_for_each_item() -> Result<()> {
    let (device, len) = (device(), 9001);
    let mut calls = device.zeroed::<u32>(len)?;
    let counters = calls.atomics();
    let kept =
        device.iter(0..len).filter(|&i| counters[i].fetch_add(1, Relaxed) == 0 && i % 2 == 0)?;
    assert_same(&kept, &Vec::from_iter((0..len).step_by(2)));
    assert_same(&calls, &vec![1; len]);
    Ok(())
}
