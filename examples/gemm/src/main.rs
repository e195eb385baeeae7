//! A matrix product, tiled through shared memory.

use gemm_kernels::GemmKernel;
use warpkiln::{Device, Launch};

warpkiln::include_kernels!(Kernels);

fn main() -> anyhow::Result<()> {
    let device = Device::auto()?;
    let gemm = device.load::<Kernels>()?.kernel::<GemmKernel>()?;
    // None is a multiple of the tile, so every edge case runs.
    let (m, n, k) = if device.is_cpu() { (37, 21, 45) } else { (301, 263, 517) };

    let mut random = fastrand::Rng::with_seed(3);
    let [a, b]: [Vec<f32>; 2] =
        [m * k, k * n].map(|size| (0..size).map(|_| random.f32() - 0.5).collect());
    let mut c = device.upload(&vec![f32::NAN; m * n])?;
    gemm.launch(
        Launch::covering_2d(n, m),
        (&device.upload(&a)?, &device.upload(&b)?, c.rows(n), k),
    )?;

    for (index, result) in c.download()?.into_iter().enumerate() {
        let (row, column) = (index / n, index % n);
        let expected: f64 =
            (0..k).map(|i| f64::from(a[row * k + i]) * f64::from(b[i * n + column])).sum();
        let is_close = (f64::from(result) - expected).abs() < 1e-4;
        anyhow::ensure!(is_close, "cell ({row}, {column}) is {result}, not {expected}");
    }
    println!("gemm: the {m}x{k} by {k}x{n} product is within 1e-4 of one in f64, on {device}");
    Ok(())
}
