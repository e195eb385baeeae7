//! How often each byte value occurs.

use histogram_kernels::HistogramKernel;
use warpkiln::{Device, Launch};

warpkiln::include_kernels!(Kernels);

fn main() -> anyhow::Result<()> {
    let device = Device::auto()?;
    let histogram = device.load::<Kernels>()?.kernel::<HistogramKernel>()?;
    let (length, blocks) = if device.is_cpu() { (1 << 14, 4) } else { (1 << 24, 512) };

    let mut random = fastrand::Rng::with_seed(8);
    let bytes: Vec<u8> = (0..length).map(|_| random.u8(..).min(random.u8(..))).collect();
    let mut bins = device.zeroed::<[u32; 256]>(1)?;
    histogram.launch(Launch::new(blocks, 256), (&device.upload(&bytes)?, &mut bins))?;

    let mut expected = [0; 256];
    bytes.iter().for_each(|&byte| expected[usize::from(byte)] += 1);
    let found = bins.download()?[0];
    anyhow::ensure!(found == expected, "the kernel counts {found:?}, not {expected:?}");
    println!("histogram: the counts of {length} bytes are right, on {device}");
    Ok(())
}
