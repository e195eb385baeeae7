//! Adds two vectors.

use vecadd_kernels::VecaddKernel;
use warpkiln::Device;

warpkiln::include_kernels!(Kernels);

fn main() -> anyhow::Result<()> {
    let device = Device::auto()?;
    let vecadd = device.load::<Kernels>()?.kernel::<VecaddKernel>()?;
    let length = if device.is_cpu() { 10_003 } else { 1_000_003 };

    let mut random = fastrand::Rng::with_seed(1);
    let [a, b]: [Vec<f32>; 2] = [(); 2].map(|()| (0..length).map(|_| random.f32()).collect());
    let mut sum = device.zeroed(length)?;
    vecadd.launch(length, (&device.upload(&a)?, &device.upload(&b)?, &mut sum))?;

    for (i, sum) in sum.download()?.into_iter().enumerate() {
        anyhow::ensure!(sum == a[i] + b[i], "element {i} is {sum}, not {}", a[i] + b[i]);
    }
    println!("vecadd: {length} sums are right, on {device}");
    Ok(())
}
