//! nalgebra, unmodified, multiplying 3x3 matrices of bytes.

use nalgebra::Matrix3;
use warpkiln::cust::prelude::*;

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

fn main() -> anyhow::Result<()> {
    let _context = warpkiln::quick_init()?;
    let module = warpkiln::load_ptx(PTX)?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;

    let multiply = |a: Matrix3<u8>, b: Matrix3<u8>| -> anyhow::Result<Matrix3<u8>> {
        let (a_gpu, b_gpu) = (a.as_slice().as_dbuf()?, b.as_slice().as_dbuf()?);
        let product_gpu = DeviceBuffer::from_slice(&[u8::MAX; 9])?;
        // SAFETY: each buffer holds a matrix's nine cells.
        unsafe {
            launch!(module.multiply<<<1, (4, 4), 0, stream>>>(
                a_gpu.as_device_ptr(), b_gpu.as_device_ptr(), product_gpu.as_device_ptr(),
            ))?;
        }
        stream.synchronize()?;
        let product = Matrix3::from_column_slice(&product_gpu.as_host_vec()?);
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
    println!("matrix3: 101 products match the CPU's; 1..9 squared is {rows:?}");
    Ok(())
}
