//! Threads that take different paths either meet at the same call or fail, and unset memory is only some number.

use super::{Check, fails_saying, kernel, lenient};
use crate::gpu::{expect, expect_each};
use anyhow::{Result, ensure};
use device_defaults::collectives::*;
use warpkiln::{Device, Launch};

pub const TESTS: &[(&str, Check)] = &[
    ("uneven_runs", |device, _| {
        let (x, lengths) = (device.upload(&[1, 2, 3, 4])?, device.upload(&[4, 2, 0, 2])?);
        // By warps, and by lanes.
        for group in [32, 1] {
            let mut out = device.zeroed(64)?;
            kernel::<UnevenRunsKernel>(device)?.launch(64, (&x, &lengths, group, 4, &mut out))?;
            expect_each(out.download()?, |_| 27 + 2 * 9 + 3 * 3 + 4)?;
        }
        Ok(())
    }),
    ("checked_calls_that_match", |device, _| {
        let mut values = device.upload(&Vec::from_iter((0..96).map(|i| 100 + i)))?;
        kernel::<HalveUntilSmallKernel>(device)?.launch(96, (&mut values,))?;
        expect_each(values.download()?, |i| {
            (100 + i as u32) / 16 + 131 / 16 * if i % 32 < 16 { 1 } else { 2 }
        })
    }),
    ("unset_shared_memory", |device, _| {
        let device = &lenient(device);
        let (threads, length) =
            if device.is_cpu() { (1 << 8, 1 << 12) } else { (1 << 20, 64 << 20) };
        let mut buffer = device.zeroed::<u32>(length)?;
        kernel::<IndexByUnsetKernel>(device)?.launch(threads, (buffer.view_mut(..4 * threads),))?;
        expect_each(buffer.view(4 * threads..).download()?, |_| 0)
    }),
];

pub const ON_CPU: &[(&str, Check)] = &[("unset_floats_are_nan", |device, _| {
    let device = &lenient(device);
    let mut out = device.zeroed(1)?;
    kernel::<AddToUnsetKernel>(device)?.launch(Launch::new(1, 1), (&mut out,))?;
    expect(out.download()?[0].is_nan(), true)
})];

pub const MISMATCHES: &[(&str, Check)] = &[
    ("mismatched_types", |device, _| mismatch(device, 1)),
    ("mismatched_warp_calls", |device, _| mismatch(device, 2)),
    ("mismatched_block_calls", |device, _| mismatch(device, 3)),
    ("mismatched_barrier_and_reduction", |device, _| mismatch(device, 4)),
    ("mismatched_warp_and_block", |device, _| mismatch(device, 5)),
    ("mismatched_extra_call", |device, _| mismatch(device, 6)),
    ("mismatched_barriers", |device, _| mismatch(device, 7)),
    ("mismatched_instances", |device, _| {
        fails_saying(run(device, 8), &["different collective calls", "collectives.rs:9:"])
    }),
];

fn run(device: &Device, which: u32) -> warpkiln::Result<()> {
    let mismatched = device.load::<super::Defaults>()?.kernel::<MismatchedKernel>()?;
    mismatched.launch(64, (which, 8, &mut device.zeroed(64)?))?;
    device.synchronize()
}

fn mismatch(device: &Device, which: u32) -> Result<()> {
    let (said, line) = (
        format!("{:?}", run(device, which)),
        format!("collectives.rs:{}:", BEFORE_MISMATCHES + which),
    );
    let mut columns: Vec<_> = said
        .split(&line)
        .skip(1)
        .map(|rest| rest.split(|letter: char| !letter.is_ascii_digit()).next())
        .collect();
    columns.dedup();
    ensure!(columns.len() == 2, "it does not name two calls at {line} {said}");
    Ok(())
}
