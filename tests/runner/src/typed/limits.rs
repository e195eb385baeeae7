//! Modules get the stack and the heap that they need, and running out of either is a panic at the user's line.

use super::{Check, fails_saying, kernel};
use crate::gpu::{expect, expect_each};
use anyhow::{Result, bail, ensure};
use device_defaults::limits::*;
use warpkiln::{
    Device, Error, Launch,
    cust::context::{CurrentContext, ResourceLimit},
};

pub const UNCHANGED: &[(&str, Check)] = &[("no_needs_no_memory", |_, _| {
    let limits = [ResourceLimit::StackSize, ResourceLimit::MallocHeapSize]
        .map(CurrentContext::get_resource_limit);
    expect(limits, [Ok(1024), Ok(8 << 20)])
})];

pub const TESTS: &[(&str, Check)] = &[
    ("sorts_formats_and_lists", |device, _| {
        let (everyday, mut out) = (kernel::<EverydayKernel>(device)?, device.zeroed(40)?);
        for length in [33, 5000] {
            everyday.launch(out.len(), (length, &mut out))?;
            expect_each(out.download()?, |i| everyday_of(i as u32, length))?;
        }
        Ok(())
    }),
    ("recursion_through_dyn", |device, _| {
        let (mut out, mut one) = (device.zeroed(100)?, device.zeroed(1)?);
        kernel::<ThroughDynKernel>(device)?.launch(100, (100, &mut out))?;
        expect_each(out.download()?, |i| weight(i as u32, 100))?;
        kernel::<LargeFrameKernel>(device)?.launch(Launch::new(1, 1), (24, &mut one))?;
        expect(one.download()?[0], weight(24, 24))
    }),
    ("a_vector_for_each_thread", |device, _| {
        let mut out = device.zeroed(if device.is_cpu() || crate::tools::is_in_sanitizer() {
            1000
        } else {
            1 << 20
        })?;
        kernel::<SmallVectorsKernel>(device)?.launch(out.len(), (10, &mut out))?;
        expect_each(out.download()?, |i| 45 + 10 * i as u32)
    }),
];

/// Each starts in a new process, since the one before has spoilt its context.
pub const PANICS: &[(&str, Check)] = &[
    ("stack_overflow", |device, _| {
        let (through_dyn, mut out) = (kernel::<ThroughDynKernel>(device)?, device.zeroed(1000)?);
        device.set_stack_size(64 << 10)?;
        through_dyn.launch(1000, (700, &mut out))?;
        expect_each(out.download()?, |i| weight(i as u32, 700))?;
        through_dyn.launch(1000, (1 << 20, &mut out))?;
        panics_at(
            device,
            LINE_OF_RECURSION,
            &["stack overflow in `<", "Group as", "65536 bytes", "set_stack_size"],
        )
    }),
    ("stack_overflow_in_a_library", |device, _| {
        device.set_stack_size(2048)?;
        kernel::<DropListKernel>(device)?
            .launch(Launch::new(1, 1), (1000, &mut device.zeroed(1)?))?;
        panics_at(
            device,
            LINE_OF_DROP,
            &["stack overflow in `core::ptr::drop_in_place", "2048 bytes"],
        )
    }),
    ("stack_overflow_in_the_kernel", |device, _| {
        device.set_stack_size(1024)?;
        kernel::<LargeFrameKernel>(device)?
            .launch(Launch::new(1, 1), (1, &mut device.zeroed(1)?))?;
        fails_saying(device.synchronize(), &["stack overflow in `large_frame`", "limits.rs:"])
    }),
    ("out_of_heap", |device, _| {
        device.set_heap_size(16 << 20)?;
        let (vectors, mut out) = (kernel::<SmallVectorsKernel>(device)?, device.zeroed(1)?);
        vectors.launch(1, (10, &mut out))?;
        fails_saying(device.set_heap_size(32 << 20), &["before the first launch"])?;
        vectors.launch(1, (1 << 23, &mut out))?;
        panics_at(device, LINE_OF_ALLOCATION, &["out of heap", "16777216", "set_heap_size"])
    }),
    ("out_of_heap_through_a_pointer", |device, _| {
        device.set_heap_size(4 << 20)?;
        let long_text = kernel::<LongTextKernel>(device)?;
        long_text.launch(Launch::new(64, 32), (60_000, &mut device.zeroed(64 * 32)?))?;
        panics_at(device, LINE_OF_FORMAT, &["out of heap"])
    }),
];

fn panics_at(device: &Device, line: u32, parts: &[&str]) -> Result<()> {
    let outcome = device.synchronize();
    let Err(Error::Panic(said)) = outcome else { bail!("it gave {outcome:?}") };
    ensure!(parts.iter().all(|part| said.message.contains(part)), "no {parts:?} in: {said}");
    expect((&*said.file, said.line), ("tests/device/defaults/src/limits.rs", line))
}
