use crate::cases::*;
use warpkiln::{Result, prelude::*};

#[test]
fn a_histogram_counts_what_is_in_range() -> Result<()> {
    let device = device();
    for (len, mut rng) in sizes(&device, 4096, &[40_000, 40_001]) {
        // The last has too many for shared memory.
        for bins in [[0, 1, 256, 12_288][rng.usize(..4)], 12_289] {
            let (items, mut expected) =
                (Vec::from_iter((0..len).map(|_| rng.i32(-2..bins as i32 + 2))), vec![0; bins]);
            for &item in items.iter().filter(|&item| (0..bins as i32).contains(item)) {
                expected[item as usize] += 1;
            }
            let mut counts = device.filled(7, bins)?;
            device.upload(&items)?.histogram_into(bins, &mut counts)?;
            assert_same(&counts, &expected);
        }
    }
    Ok(())
}

#[test]
fn scatter_undoes_gather() -> Result<()> {
    let device = device();
    for (len, mut rng) in sizes(&device, 1024, &[]) {
        let (values, mut order) = (u32::many(len, &mut rng), Vec::from_iter(0..len as u32));
        rng.shuffle(&mut order);
        let (indices, mut restored) = (device.upload(&order)?, device.zeroed(len)?);
        let gathered = indices.gather(&device.upload(&values)?)?;
        assert_same(&gathered, &Vec::from_iter(order.iter().map(|&index| values[index as usize])));
        gathered.scatter_into(&indices, &mut restored)?;
        assert_same(&restored, &values);
    }
    Ok(())
}

#[test]
fn searches_agree_with_partition_point() -> Result<()> {
    let device = device();
    for (len, mut rng) in sizes(&device, 1024, &[]) {
        let (mut sorted, mut needles) =
            (strange_floats(len, &mut rng), strange_floats(500, &mut rng));
        needles.extend(sorted.iter().take(500));
        sorted.sort_by(f32::total_cmp);
        let lower = |needle: &f32| sorted.partition_point(|own| own.total_cmp(needle).is_lt());
        let upper = |needle: &f32| sorted.partition_point(|own| own.total_cmp(needle).is_le());
        let first = |needle| Some(lower(needle)).filter(|&index| index < upper(needle));
        let (haystack, buffer) = (device.upload(&sorted)?, device.upload(&needles)?);
        assert_same(&buffer.lower_bounds(&haystack)?, &Vec::from_iter(needles.iter().map(lower)));
        assert_same(&buffer.upper_bounds(&haystack)?, &Vec::from_iter(needles.iter().map(upper)));
        assert_same(&buffer.binary_search(&haystack)?, &Vec::from_iter(needles.iter().map(first)));
    }
    Ok(())
}
