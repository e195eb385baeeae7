//! `y = a * x + y`, which the GPU computes with one rounding.

use warpkiln::cust::prelude::*;

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));
const LENGTH: usize = 1 << 22;
const A: f32 = 2.7;

fn main() -> anyhow::Result<()> {
    let _context = warpkiln::quick_init()?;
    let module = warpkiln::load_ptx(PTX)?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;

    let mut random = fastrand::Rng::with_seed(2);
    let x: Vec<f32> = (0..LENGTH).map(|_| random.f32()).collect();
    let y: Vec<f32> = (0..LENGTH).map(|_| random.f32() - 0.5).collect();
    let (x_gpu, y_gpu) = (x.as_slice().as_dbuf()?, y.as_slice().as_dbuf()?);
    // SAFETY: the arguments match the kernel's, and the two buffers have the same length.
    unsafe {
        launch!(module.saxpy<<<1024, 256, 0, stream>>>(
            A, x_gpu.as_device_ptr(), x_gpu.len(), y_gpu.as_device_ptr(),
        ))?;
    }
    stream.synchronize()?;

    for (i, result) in y_gpu.as_host_vec()?.into_iter().enumerate() {
        let expected = A.mul_add(x[i], y[i]);
        anyhow::ensure!(result == expected, "element {i} is {result}, not {expected}");
    }
    println!("saxpy: {LENGTH} results match the CPU's fused multiply-add exactly");
    Ok(())
}
