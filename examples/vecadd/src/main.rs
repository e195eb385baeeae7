//! Adds two vectors.

use warpkiln::prelude::*;

warpkiln::compile_kernels!();

#[kernel]
fn vecadd(a: &[f32], b: &[f32], sum: Output<f32>) {
    for (i, sum) in sum {
        *sum = a[i] + b[i];
    }
}

fn main() -> anyhow::Result<()> {
    let device = Device::auto()?;
    let length = if device.is_cpu() { 10_003 } else { 1_000_003 };

    let mut random = fastrand::Rng::with_seed(1);
    let [a, b]: [Vec<f32>; 2] = [(); 2].map(|()| (0..length).map(|_| random.f32()).collect());
    let mut sum = device.zeroed(length)?;
    device.vecadd(&device.upload(&a)?, &device.upload(&b)?, &mut sum)?;

    for (i, sum) in sum.download()?.into_iter().enumerate() {
        anyhow::ensure!(sum == a[i] + b[i], "element {i} is {sum}, not {}", a[i] + b[i]);
    }
    println!("vecadd: {length} sums are right, on {device}");
    Ok(())
}
