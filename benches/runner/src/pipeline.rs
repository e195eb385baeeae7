//! Batches that are each uploaded, processed and downloaded, with safe calls and with the driver's own.

use crate::{
    data::floats,
    gpu::{Gpu, ROUNDS, check},
    report::PipelineRow,
};
use anyhow::{Context, Result, ensure};
use bench_kernels::streaming::SaxpyKernel;
use cuda_std::{bytemuck::pod_collect_to_vec, glam::Vec4};
use std::time::Instant;
use warpkiln::{
    Buffer, Device,
    cust::{memory::LockedBuffer, sys},
};

pub const NAME: &str = "pipeline";
const BATCHES: usize = 12;
const STREAMS: usize = 3;
/// Of floats: 32 MiB.
const LENGTH: usize = 8 << 20;

pub fn measure(gpu: &Gpu) -> Result<PipelineRow> {
    let (device, saxpy) = (&gpu.device, gpu.load("kernels")?.kernel::<SaxpyKernel>()?);
    let (table, values) = (gpu.upload_as::<Vec4>(&vec![1f32; LENGTH])?, floats(LENGTH));
    let stream = |_| anyhow::Ok((device.new_stream()?, device.zeroed(LENGTH / 4)?));
    let mut streams: Vec<(Device, Buffer<Vec4>)> =
        (0..STREAMS).map(stream).collect::<Result<_>>()?;
    let (mut pinned, mut locked) = (Vec::new(), Vec::new());
    for _ in 0..BATCHES {
        pinned.push((
            device.pin(&pod_collect_to_vec::<f32, Vec4>(&values))?,
            device.pinned(LENGTH / 4)?,
        ));
        locked.push((LockedBuffer::from_slice(&values)?, LockedBuffer::new(&0f32, LENGTH)?));
    }

    let mut times = [(); 2].map(|()| Vec::new());
    for is_safe in [true, false].repeat(ROUNDS) {
        let start = Instant::now();
        for batch in 0..BATCHES {
            let (stream, buffer) = &mut streams[batch % STREAMS];
            let process = |buffer: &mut _| saxpy.on(stream).run((batch as f32, &table, buffer));
            if is_safe {
                let (input, output) = &mut pinned[batch];
                stream.copy(&*input, &mut *buffer)?;
                process(buffer)?;
                stream.copy(&*buffer, output)?;
            } else {
                let ((input, output), address) = (&mut locked[batch], buffer.address());
                let raw = stream.as_cust()?.context("it is a GPU")?.1.as_inner();
                // SAFETY: both sides have that many bytes, and the host leaves them alone until the wait below.
                unsafe {
                    check(sys::cuMemcpyHtoDAsync_v2(
                        address,
                        input.as_ptr().cast(),
                        4 * LENGTH,
                        raw,
                    ))?;
                    process(buffer)?;
                    check(sys::cuMemcpyDtoHAsync_v2(
                        output.as_mut_ptr().cast(),
                        address,
                        4 * LENGTH,
                        raw,
                    ))?;
                }
            }
        }
        streams.iter().try_for_each(|(stream, _)| stream.synchronize())?;
        times[usize::from(!is_safe)].push(start.elapsed());
    }

    for (batch, ((_, safe), (_, raw))) in pinned.iter().zip(&locked).enumerate() {
        let expected = Vec::from_iter(values.iter().map(|value| value + batch as f32));
        ensure!(
            pod_collect_to_vec::<Vec4, f32>(&safe.read()?) == expected && **raw == *expected,
            "batch {batch} is wrong"
        );
    }
    let [safe_per_second, unsafe_per_second] = times.map(|mut times| {
        (4 * LENGTH * BATCHES) as f64 / times.select_nth_unstable(ROUNDS / 2).1.as_secs_f64()
    });
    Ok(PipelineRow { safe_per_second, unsafe_per_second })
}
