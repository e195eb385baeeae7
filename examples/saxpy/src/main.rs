//! `y = a * x + y`, by one instance of a generic kernel.

use saxpy_kernels::AxpyKernel;
use warpkiln::{Device, Launch};

warpkiln::include_kernels!(Kernels);

const A: f32 = 2.7;

fn main() -> anyhow::Result<()> {
    let device = Device::auto()?;
    let saxpy = device.load::<Kernels>()?.kernel::<AxpyKernel<f32>>()?;
    let (length, blocks) = if device.is_cpu() { (1 << 14, 4) } else { (1 << 22, 1024) };

    let mut random = fastrand::Rng::with_seed(2);
    let x: Vec<f32> = (0..length).map(|_| random.f32()).collect();
    let y: Vec<f32> = (0..length).map(|_| random.f32() - 0.5).collect();
    let mut results = device.upload(&y)?;
    saxpy.launch(Launch::new(blocks, 256), (A, &device.upload(&x)?, &mut results))?;

    for (i, result) in results.download()?.into_iter().enumerate() {
        let expected = A.mul_add(x[i], y[i]);
        anyhow::ensure!(result == expected, "element {i} is {result}, not {expected}");
    }
    println!("saxpy: {length} results match a fused multiply-add exactly, on {device}");
    Ok(())
}
