//! Work happens in the order of the calls, and nothing is freed under it.

use super::{Check, Kernels, fails_saying};
use crate::gpu::{expect, expect_each};
use anyhow::Result;
use device_defaults::limits::SmallVectorsKernel;
use device_typed::*;
use warpkiln::{Device, Launch, Module};

pub const TESTS: &[(&str, Check)] = &[
    ("upload_and_sum_at_once", |device, module| {
        let (length, rounds) = if device.is_cpu() || crate::tools::is_in_sanitizer() {
            (1 << 12, 3)
        } else {
            (16 << 20, 100)
        };
        let (sum, mut values) = (module.kernel::<SumKernel>()?, vec![3; length]);
        for round in 0..rounds {
            // The end arrives last.
            values[length - 1] = round;
            let (values, mut total) = (device.upload(&values)?, device.zeroed(1)?);
            sum.launch(Launch::new(8, 256), (&values, &mut total))?;
            expect(total.download()?[0], 3 * (length as u64 - 1) + u64::from(round))?;
        }
        Ok(())
    }),
    ("dropped_under_a_kernel", |device, _| {
        let mut out = device.zeroed(64)?;
        device
            .load::<Kernels>()?
            .kernel::<CopySlowlyKernel>()?
            .launch(64, (&device.upload(&[7; 64])?, &mut out))?;
        let _in_its_place = device.upload(&[0u32; 64])?;
        expect_each(out.download()?, |_| 7)
    }),
    ("graph", graph),
    ("work_beside_a_capture", work_beside_a_capture),
    ("failed_capture", |device, module| {
        let (step, mut values) = (module.kernel::<StepKernel>()?, device.upload(&[1])?);
        let failed = device
            .capture(|| step.launch(1, (&mut values,)).and_then(|()| values.download()).map(drop));
        fails_saying(failed.map(drop), &["cannot wait while the device is capturing"])?;
        fails_saying(
            device.capture(|| device.capture(|| Ok(())).map(drop)).map(drop),
            &["within another"],
        )?;
        step.launch(1, (&mut values,))?;
        expect(values.download()?, vec![4])
    }),
    ("awaiting", |device, module| {
        let (from, mut out) = (device.upload(&[5; 8])?, device.zeroed(8)?);
        module.kernel::<CopySlowlyKernel>()?.launch(8, (&from, &mut out))?;
        let finished = device.finished();
        std::thread::spawn(|| pollster::block_on(finished)).join().expect("it does not panic")?;
        // A copy outside the stream does not wait, so it shows whether the kernel has ended.
        let mut seen = [0u32; 8];
        match device.as_cust()? {
            Some(_) => {
                // SAFETY: both have room for eight words.
                _ = unsafe {
                    warpkiln::cust::sys::cuMemcpyDtoH_v2(
                        seen.as_mut_ptr().cast(),
                        out.address(),
                        32,
                    )
                }
            }
            None => seen.copy_from_slice(&out.download()?),
        }
        expect(seen, [5; 8])
    }),
    ("streams_and_threads", |device, _| {
        let count = |start: u32| {
            let stream = device.new_stream()?;
            let mut out = stream.zeroed(100)?;
            stream
                .load::<Kernels>()?
                .kernel::<CountUpKernel>()?
                .launch(100, (start, &mut out))
                .map(|()| out)
        };
        let buffers = std::thread::scope(|scope| {
            [1000, 2000].map(|start| scope.spawn(move || count(start))).map(|thread| thread.join())
        });
        let mut here = device.zeroed(100)?;
        for (buffer, start) in buffers.into_iter().zip([1000, 2000]) {
            here.copy_from_buffer(&buffer.expect("it does not panic")?)?;
            expect_each(here.download()?, |i| start + i as u32)?;
        }
        Ok(())
    }),
];

fn graph(device: &Device, module: &Module<Kernels>) -> Result<()> {
    let (step, add) = (module.kernel::<StepKernel>()?, module.kernel::<AddKernel>()?);
    let (mut values, mut sums) = (device.upload(&[0, 1])?, device.zeroed(1)?);
    let (addend, unused) = (device.upload(&[21])?, device.upload(&[0u8])?);
    let graph = device.capture(|| {
        step.launch(2, (&mut values,))?;
        step.launch(2, (&mut values,))?;
        add.launch(1, (&addend, &addend, &mut sums))?;
        drop((addend, unused));
        Ok(())
    })?;
    let _in_its_place = device.upload(&[0u32])?;
    expect((values.download()?, sums.download()?), (vec![0, 1], vec![0]))?;
    graph.launch()?;
    graph.launch()?;
    expect((values.download()?, sums.download()?), (vec![40, 121], vec![42]))
}

/// Another thread cannot launch on the capturing stream, and nothing that another stream does spoils the capture.
pub fn work_beside_a_capture(device: &Device, module: &Module<Kernels>) -> Result<()> {
    let (step, mut values, mut others) =
        (module.kernel::<StepKernel>()?, device.upload(&[1])?, device.upload(&[1])?);
    let on_another_stream = || {
        let stream = device.new_stream()?;
        let (mut out, mut sums) = (stream.zeroed(3)?, stream.zeroed(3)?);
        stream.load::<Kernels>()?.kernel::<CountUpKernel>()?.launch(3, (7, &mut out))?;
        super::kernel::<SmallVectorsKernel>(&stream)?.launch(3, (2, &mut sums))?;
        expect((out.download()?, sums.download()?), (vec![7, 8, 9], vec![1, 3, 5]))
    };
    let mut outcomes = Vec::new();
    let graph = device.capture(|| {
        step.launch(1, (&mut values,))?;
        let in_another_thread = || {
            [
                fails_saying(step.launch(1, (&mut others,)), &["another thread is capturing"]),
                on_another_stream(),
            ]
        };
        outcomes.extend(
            std::thread::scope(|scope| scope.spawn(in_another_thread).join())
                .expect("it does not panic"),
        );
        outcomes.push(on_another_stream());
        step.launch(1, (&mut values,))
    });
    outcomes.into_iter().collect::<Result<()>>()?;
    graph?.launch()?;
    expect((values.download()?, others.download()?), (vec![13], vec![1]))
}
