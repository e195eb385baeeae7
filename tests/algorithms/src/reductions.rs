use crate::cases::*;
use warpkiln::{Result, prelude::*};

fn reduces<T: Sample>() -> Result<()> {
    let device = device();
    for (len, mut rng) in sizes(&device, tile::<T>(tuning::reduce_bytes(size_of::<T>())), &[40_000])
    {
        let (values, initial) = (T::many(len + 1, &mut rng), T::random(&mut rng));
        let buffer = device.upload(&values)?;
        // The second view is not aligned for wide loads.
        for range in [0..len, 1..len + 1] {
            let expected = values[range.clone()].iter().copied().fold(initial, T::then);
            assert_eq!(buffer.view(range).reduce(initial, T::then)?, expected, "of {len}");
        }
    }
    Ok(())
}

#[test]
fn reduce_keeps_the_order() -> Result<()> {
    reduces::<u8>()?;
    reduces::<u32>()?;
    reduces::<Large>()
}

#[test]
fn chains_feed_a_sum() -> Result<()> {
    let device = device();
    for (len, mut rng) in sizes(&device, 2048, &[]) {
        let (a, b, scale) = (u32::many(len, &mut rng), u8::many(len + 3, &mut rng), rng.u64(..9));
        let term = |(i, ((a, b), c)): (usize, ((u32, u8), i32))| {
            (u64::from(a) * scale + u64::from(b)) ^ i as u64 ^ u64::from(c.unsigned_abs())
        };
        let expected: u64 =
            a.iter().copied().zip(b.iter().copied()).zip(-7..).enumerate().map(term).sum();
        let (a, b) = (device.upload(&a)?, device.upload(&b)?);
        assert_eq!(
            a.iter().zip(&b).zip(device.iter(-7..i32::MAX)).enumerate().map(term).sum()?,
            expected
        );
    }
    Ok(())
}

#[test]
fn a_float_sum_has_the_same_bits_everywhere() -> Result<()> {
    let (device, cpu) = (device(), Device::cpu());
    let values = floats(100_003, &mut fastrand::Rng::with_seed(1));
    let (expected, buffer) = (cpu.upload(&values)?.sum()?, device.upload(&values)?);
    let exact: f64 = values.iter().copied().map(f64::from).sum();
    assert!((f64::from(expected) / exact - 1.0).abs() < 1e-6);
    for _ in 0..if is_small(&device) { 2 } else { 200 } {
        assert_eq!(buffer.sum()?.to_bits(), expected.to_bits());
    }
    assert_eq!(buffer.view(..0).sum()?.to_bits(), [0f32; 0].iter().sum::<f32>().to_bits());
    Ok(())
}

#[test]
fn extremes_follow_total_cmp_and_break_ties_as_std_does() -> Result<()> {
    let device = device();
    for (len, mut rng) in sizes(&device, 4096, &[]) {
        let values = strange_floats(len, &mut rng);
        let (buffer, indexed) = (device.upload(&values)?, values.iter().copied().enumerate());
        let (least, most) = (
            indexed.clone().min_by(|a, b| a.1.total_cmp(&b.1)),
            indexed.max_by(|a, b| a.1.total_cmp(&b.1)),
        );
        let bits = |(index, value): (usize, f32)| (index, value.to_bits());
        assert_eq!(buffer.argmin()?.zip(buffer.min()?).map(bits), least.map(bits));
        assert_eq!(buffer.argmax()?.zip(buffer.max()?).map(bits), most.map(bits));

        let values = u32::many(len, &mut rng);
        let (buffer, compare) = (device.upload(&values)?, |a: &u32, b: &u32| (a % 5).cmp(&(b % 5)));
        assert_eq!(buffer.min_by(compare)?, values.iter().copied().min_by(compare));
        assert_eq!(buffer.max_by(compare)?, values.iter().copied().max_by(compare));
    }
    Ok(())
}

#[test]
fn count_any_and_all_see_every_item() -> Result<()> {
    let device = device();
    for (len, mut rng) in sizes(&device, 4096, &[]) {
        let items = device.iter(0..len);
        assert_eq!(items.clone().count(|i| i % 3 == 0)?, len.div_ceil(3));
        for wanted in [rng.usize(..=len), len.saturating_sub(1), len] {
            assert_eq!(items.clone().any(|i| i == wanted)?, wanted < len);
            assert_eq!(items.clone().all(|i| i != wanted)?, wanted >= len);
        }
    }
    Ok(())
}

fn reduces_segments<T: Sample>() -> Result<()> {
    let device = device();
    for (len, mut rng) in sizes(&device, 2048, &[70_000, 70_001, 70_002, 90_112]) {
        let (values, initial) = (T::many(len, &mut rng), T::random(&mut rng));
        let buffer = device.upload(&values)?;
        let (len, third) = (len as u32, len as u32 / 3);
        for offsets in [offsets(len as usize, &mut rng), vec![third / 9, third, third, len]] {
            let segments =
                offsets.windows(2).map(|pair| &values[pair[0] as usize..pair[1] as usize]);
            let expected =
                Vec::from_iter(segments.map(|items| items.iter().copied().fold(initial, T::then)));
            assert_same(
                &buffer.segmented_reduce(&device.upload(&offsets)?, initial, T::then)?,
                &expected,
            );
        }
    }
    Ok(())
}

#[test]
fn segments_of_any_length_are_reduced() -> Result<()> {
    reduces_segments::<u32>()?;
    reduces_segments::<Medium>()
}

fn reduces_by_key<T: Sample>() -> Result<()> {
    let device = device();
    for (len, mut rng) in
        sizes(&device, tuning::THREADS * if size_of::<T>() == 4 { 20 } else { 8 }, &[30_001])
    {
        let (values, mut offsets) = (T::many(len, &mut rng), offsets(len, &mut rng));
        offsets.dedup();
        let keys = keys(&offsets);
        let (found_keys, totals) =
            device.upload(&values)?.reduce_by_key(&device.upload(&keys)?, T::then)?;
        let runs = offsets.windows(2).map(|pair| pair[0] as usize..pair[1] as usize);
        assert_same(&found_keys, &Vec::from_iter(runs.clone().map(|run| keys[run.start])));
        assert_same(
            &totals,
            &Vec::from_iter(runs.flat_map(|run| values[run].iter().copied().reduce(T::then))),
        );
    }
    Ok(())
}

#[test]
fn runs_of_equal_keys_are_reduced() -> Result<()> {
    reduces_by_key::<u32>()?;
    reduces_by_key::<Medium>()
}
