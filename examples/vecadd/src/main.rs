//! Adds two vectors.

use warpkiln::cust::prelude::*;

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));
/// Not a multiple of the block size, so the last block has idle threads.
const LENGTH: usize = 1_000_003;

fn main() -> anyhow::Result<()> {
    let _context = warpkiln::quick_init()?;
    let module = warpkiln::load_ptx(PTX)?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;

    let mut random = fastrand::Rng::with_seed(1);
    let [a, b]: [Vec<f32>; 2] = [(); 2].map(|()| (0..LENGTH).map(|_| random.f32()).collect());
    let (a_gpu, b_gpu) = (a.as_slice().as_dbuf()?, b.as_slice().as_dbuf()?);
    let sum_gpu = DeviceBuffer::from_slice(&vec![f32::NAN; LENGTH])?;
    let blocks = LENGTH.div_ceil(256) as u32;
    // SAFETY: a slice or an `Output` is passed as a pointer and a length.
    unsafe {
        launch!(module.vecadd<<<blocks, 256, 0, stream>>>(
            a_gpu.as_device_ptr(), a_gpu.len(),
            b_gpu.as_device_ptr(), b_gpu.len(),
            sum_gpu.as_device_ptr(), sum_gpu.len(),
        ))?;
    }
    stream.synchronize()?;

    for (i, sum) in sum_gpu.as_host_vec()?.into_iter().enumerate() {
        anyhow::ensure!(sum == a[i] + b[i], "element {i} is {sum}, not {}", a[i] + b[i]);
    }
    println!("vecadd: {LENGTH} sums match the CPU's");
    Ok(())
}
