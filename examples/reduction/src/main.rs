//! The sum, the least and the greatest of many numbers, in one pass.

use warpkiln::cust::prelude::*;

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));
const LENGTH: usize = 10_000_019;

fn main() -> anyhow::Result<()> {
    let _context = warpkiln::quick_init()?;
    let module = warpkiln::load_ptx(PTX)?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;

    let mut random = fastrand::Rng::with_seed(7);
    let values: Vec<f32> = (0..LENGTH).map(|_| (random.f32() - 0.4) * 1e6).collect();
    let on_gpu = values.as_slice().as_dbuf()?;
    let sum = DeviceBuffer::from_slice(&[0i64])?;
    let extremes = DeviceBuffer::from_slice(&[f32::INFINITY, f32::NEG_INFINITY])?;
    // SAFETY: the arguments match the kernel's. An atomic is passed as its number.
    unsafe {
        launch!(module.summarise<<<512, 256, 0, stream>>>(
            on_gpu.as_device_ptr(), on_gpu.len(), sum.as_device_ptr(), extremes.as_device_ptr(),
        ))?;
    }
    stream.synchronize()?;

    let found = (sum.as_host_vec()?[0], extremes.as_host_vec()?);
    let extreme = |pick| values.iter().copied().reduce(pick).expect("there are values");
    let expected =
        (values.iter().map(|&value| value as i64).sum(), [f32::min, f32::max].map(extreme).into());
    anyhow::ensure!(found == expected, "the GPU gives {found:?}, not {expected:?}");
    println!("reduction: the sum and extremes of {LENGTH} values match the CPU's: {found:?}");
    Ok(())
}
