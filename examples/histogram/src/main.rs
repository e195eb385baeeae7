//! How often each byte value occurs.

use warpkiln::cust::prelude::*;

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));
const LENGTH: usize = 1 << 24;

fn main() -> anyhow::Result<()> {
    let _context = warpkiln::quick_init()?;
    let module = warpkiln::load_ptx(PTX)?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;

    let mut random = fastrand::Rng::with_seed(8);
    let bytes: Vec<u8> = (0..LENGTH).map(|_| random.u8(..).min(random.u8(..))).collect();
    let (on_gpu, bins) = (bytes.as_slice().as_dbuf()?, DeviceBuffer::<u32>::zeroed(256)?);
    // SAFETY: the arguments match the kernel's, and there are 256 bins.
    unsafe {
        launch!(module.histogram<<<512, 256, 0, stream>>>(
            on_gpu.as_device_ptr(), on_gpu.len(), bins.as_device_ptr(),
        ))?;
    }
    stream.synchronize()?;

    let mut expected = [0; 256];
    bytes.iter().for_each(|&byte| expected[usize::from(byte)] += 1);
    let found = bins.as_host_vec()?;
    anyhow::ensure!(found == expected, "the GPU counts {found:?}, not {expected:?}");
    println!("histogram: the counts of {LENGTH} bytes match the CPU's");
    Ok(())
}
