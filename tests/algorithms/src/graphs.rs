use crate::cases::*;
use warpkiln::{Result, prelude::*};

/// Each replay must see the buffer's current values, and start with fresh scratch memory.
#[test]
fn a_whole_step_is_replayed() -> Result<()> {
    let (device, len, mut rng) = (device(), 9000, fastrand::Rng::with_seed(5));
    let [mut values, mut even, mut keys, mut sizes, mut sums] =
        [(); 5].map(|()| device.zeroed::<u32>(len).unwrap());
    let (mut counts, mut total) = (device.zeroed::<usize>(2)?, device.zeroed::<u32>(1)?);
    let step = device.capture(|| {
        values.sort()?;
        values.filter_into(|value| value % 2 == 0, &mut even, counts.view_mut(..1))?;
        let ones = values.iter().map(|_| 1);
        ones.reduce_by_key_into(
            &values,
            |a, b| a + b,
            &mut keys,
            &mut sizes,
            counts.view_mut(1..),
        )?;
        values.inclusive_scan(|a, b| a + b)?.collect_into(&mut sums)?;
        even.iter()
            .enumerate()
            .map(|(i, value)| if i < counts[0] { value } else { 0 })
            .sum_into(&mut total)
    })?;
    for most in [5000, 40] {
        let mut expected = Vec::from_iter((0..len).map(|_| rng.u32(..most)));
        values.copy_from(&expected)?;
        step.launch()?;
        expected.sort();
        let kept = Vec::from_iter(expected.iter().copied().filter(|value| value % 2 == 0));
        let runs = Vec::from_iter(expected.chunk_by(u32::eq));
        assert_same(&values, &expected);
        assert_same(&counts, &[kept.len(), runs.len()]);
        assert_eq!(even.view(..kept.len()).download()?, kept);
        assert!(
            keys.download()?
                .into_iter()
                .zip(sizes.download()?)
                .zip(&runs)
                .all(|(found, run)| found == (run[0], run.len() as u32))
        );
        assert_eq!(sums.view(len - 1..).download()?, [expected.iter().sum()]);
        assert_same(&total, &[kept.iter().sum()]);
    }
    Ok(())
}
