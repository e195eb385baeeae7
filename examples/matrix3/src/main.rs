//! nalgebra, unmodified, multiplying 3x3 matrices of bytes.

use cuda_std::AsPod;
use matrix3_kernels::MultiplyKernel;
use nalgebra::Matrix3;
use warpkiln::{Device, Launch};

warpkiln::include_kernels!(Kernels);

fn main() -> anyhow::Result<()> {
    let device = Device::auto()?;
    let kernel = device.load::<Kernels>()?.kernel::<MultiplyKernel>()?;

    let multiply = |a: Matrix3<u8>, b: Matrix3<u8>| -> anyhow::Result<Matrix3<u8>> {
        let mut cells = device.upload(&[u8::MAX; 9])?;
        kernel.launch(Launch::new(1, (4, 4)), (AsPod(a), AsPod(b), cells.rows(3)))?;
        let product = Matrix3::from_row_slice(&cells.download()?);
        anyhow::ensure!(product == a * b, "{a:?} * {b:?} gave {product:?}, not {:?}", a * b);
        Ok(product)
    };

    // Cells of at most 9 keep every sum within a byte.
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..100 {
        let [a, b] = [(); 2].map(|()| Matrix3::from_fn(|_, _| random.u8(..=9)));
        multiply(a, b)?;
    }
    let counting = Matrix3::new(1, 2, 3, 4, 5, 6, 7, 8, 9);
    let rows = multiply(counting, counting)?.transpose().data.0;
    println!("matrix3: 101 products are right, on {device}; 1..9 squared is {rows:?}");
    Ok(())
}
