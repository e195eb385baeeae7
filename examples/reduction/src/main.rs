//! The sum, the least and the greatest of many numbers, in one pass.

use reduction_kernels::SummariseKernel;
use warpkiln::{Device, Launch};

warpkiln::include_kernels!(Kernels);

fn main() -> anyhow::Result<()> {
    let device = Device::auto()?;
    let summarise = device.load::<Kernels>()?.kernel::<SummariseKernel>()?;
    let (length, blocks) = if device.is_cpu() { (10_019, 4) } else { (10_000_019, 512) };

    let mut random = fastrand::Rng::with_seed(7);
    let values: Vec<f32> = (0..length).map(|_| (random.f32() - 0.4) * 1e6).collect();
    // The host keeps atomics as their numbers.
    let (mut sum, mut extremes) =
        (device.upload(&[0])?, device.upload(&[[f32::INFINITY, f32::NEG_INFINITY]])?);
    summarise
        .launch(Launch::new(blocks, 256), (&device.upload(&values)?, &mut sum, &mut extremes))?;

    let found: (i64, _) = (sum.download()?[0], extremes.download()?[0]);
    let extreme = |pick| values.iter().copied().reduce(pick).expect("there are values");
    let expected =
        (values.iter().map(|&value| value as i64).sum(), [f32::min, f32::max].map(extreme));
    anyhow::ensure!(found == expected, "the kernel gives {found:?}, not {expected:?}");
    println!(
        "reduction: the sum and extremes of {length} values are right, on {device}: {found:?}"
    );
    Ok(())
}
