//! Measures a typed launch of an empty kernel against `cust::launch!` of it, in the same stream.

use super::Kernels;
use anyhow::{Context, Result};
use device_typed::NothingKernel;
use std::time::Instant;
use warpkiln::{Device, cust::launch};

/// Few enough that the driver's queue never fills, so that this is the host's time alone.
const LAUNCHES: u32 = 200;
const ROUNDS: usize = 301;

pub fn measure() -> Result<()> {
    let device = Device::gpu(0)?;
    let nothing = device.load::<Kernels>()?.kernel::<NothingKernel>()?;
    let (function, (_, stream)) =
        nothing.as_cust().zip(device.as_cust()?).context("it is a GPU")?;
    let (input, mut out) = (device.zeroed::<u32>(1000)?, device.zeroed::<u32>(1000)?);
    let mut times = [Vec::new(), Vec::new()];
    for side in (0..2 * ROUNDS).map(|turn| turn % 2) {
        device.synchronize()?;
        let start = Instant::now();
        for i in 0..LAUNCHES {
            match side {
                0 => nothing.launch(1000, (&input, i, &mut out))?,
                // SAFETY: the arguments are the kernel's.
                _ => unsafe {
                    launch!(function<<<4, 256, 0, stream>>>(input.as_device_ptr(), input.len(), i, out.as_device_ptr(), out.len()))
                }?,
            }
        }
        times[side].push(start.elapsed() / LAUNCHES);
    }
    let [typed, raw] = times.map(|mut times| *times.select_nth_unstable(ROUNDS / 2).1);
    println!(
        "A typed launch takes {:.3} times as long as `cust::launch!`: {typed:?} and {raw:?}",
        typed.div_duration_f64(raw)
    );
    Ok(())
}
