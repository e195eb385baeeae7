//! Pinned memory, events, and buffers that several streams use.

use super::{Check, Kernels, fails_saying};
use crate::gpu::{expect, expect_each};
use anyhow::{Context, ensure};
use cuda_std::DeviceData;
use device_defaults::owners::Padded;
use device_typed::*;
use std::fmt::Debug;
use warpkiln::{Device, Launch};

pub const TESTS: &[(&str, Check)] = &[
    ("streams_keep_the_order_of_the_calls", |device, module| {
        let (first, second) = (device.new_stream()?, device.new_stream()?);
        let (mut from, mut middle, mut out) =
            (device.zeroed(64)?, first.zeroed(64)?, second.zeroed(64)?);
        for round in 1..4 {
            from.fill(round)?;
            module.on(&first).copy_slowly(&from, &mut middle)?;
            module.on(&second).copy_slowly(&middle, &mut out)?;
            // Neither may overtake the kernel that reads its target.
            from.fill(0)?;
            device.copy(&from, &mut middle)?;
            expect_each(out.download()?, |_| round)?;
        }
        from.fill(7)?;
        module.on(&first).copy_slowly(&from, &mut out)?;
        drop(from);
        let _in_its_place = device.zeroed::<u32>(64)?;
        expect_each(out.download()?, |_| 7)?;
        fails_saying(
            module.on(&Device::cpu()).copy_slowly(&middle, &mut out),
            &["the stream is of another `Device`"],
        )
    }),
    ("halves_in_two_threads", |device, module| {
        let (from, mut out) = (device.filled(3, 64)?, device.zeroed(128)?);
        std::thread::scope(|scope| {
            let copy = |half| module.on(&device.new_stream()?).copy_slowly(&from, half);
            let threads =
                <[_; 2]>::from(out.split_at_mut(64)).map(|half| scope.spawn(move || copy(half)));
            threads.into_iter().try_for_each(|thread| thread.join().expect("it does not panic"))
        })?;
        expect_each(out.download()?, |_| 3)
    }),
    ("pinned_memory_waits_for_its_copies", |device, module| {
        let (mut input, mut output) = (device.pin(&[5; 64])?, device.pinned(64)?);
        let (mut from, mut to) = (device.zeroed(64)?, device.zeroed(64)?);
        std::mem::forget(output.read()?);
        // The kernel holds the upload back, so the host would overtake it.
        module.copy_slowly(&to, &mut from)?;
        device.copy(&input, &mut from)?;
        input.write()?.fill(6);
        module.copy_slowly(&from, &mut to)?;
        device.copy(to.view(1..), output.view_mut(1..))?;
        expect_each(output.read()?.to_vec(), |i| if i == 0 { 0 } else { 5 })?;
        module.copy_slowly(&to, &mut from)?;
        device.copy(&input, &mut from)?;
        drop(input);
        let mut seen = [0; 64];
        from.download_into(&mut seen)?;
        expect(seen, [6; 64])?;
        fails_saying(
            device.copy(&output, to.view_mut(1..)),
            &["cannot copy 64 values into room for 63"],
        )
    }),
    ("events", |device, module| {
        let (other, from, mut out) = (device.new_stream()?, device.zeroed(8)?, device.zeroed(8)?);
        let start = device.event()?;
        module.copy_slowly(&from, &mut out)?;
        let end = device.event()?;
        other.wait(&end)?;
        other.event()?.synchronize()?;
        ensure!(end.is_reached()? && !end.since(&start)?.is_zero() && start.since(&end)?.is_zero());
        Ok(())
    }),
    ("fills_and_zeros", |device, _| {
        fn check<T: DeviceData + PartialEq + Debug>(
            device: &Device,
            zero: T,
            value: T,
        ) -> anyhow::Result<()> {
            let mut buffer = device.zeroed::<T>(77)?;
            buffer.view_mut(3..70).fill(value)?;
            expect_each(buffer.download()?, |i| if (3..70).contains(&i) { value } else { zero })
        }
        check(device, false, true)?;
        check(device, 0u16, 0x1234)?;
        check(device, 0.0f32, 1.5)?;
        check(device, [0u8; 3], [1, 2, 3])?;
        check(device, [0u8; 4], [1, 2, 3, 4])?;
        check(device, None, Some('x'))?;
        check(device, Padded { small: 0, large: 0 }, Padded { small: 1, large: u64::MAX / 7 })?;
        check(device, [0; 100], std::array::from_fn(|i| i as u32))
    }),
    ("casts", |device, _| {
        let mut bytes = device.upload(&[1u8, 0, 0, 0, 2, 1, 0, 0])?;
        expect(bytes.cast::<u32>()?.download()?, vec![1, 258])?;
        bytes.cast_mut::<u16>()?.fill(3)?;
        expect(bytes.download()?, [3, 0].repeat(4))?;
        fails_saying(
            bytes.view(1..).cast::<u16>().map(drop),
            &["7 bytes are not whole values of `u16`"],
        )?;
        fails_saying(bytes.view(1..5).cast::<u32>().map(drop), &["not aligned for `u32`"])
    }),
    ("copies_and_buffers_in_a_graph", |device, module| {
        let (mut input, mut output, mut kept) = (device.pinned::<u32>(2)?, device.pinned(2)?, None);
        let graph = device.capture(|| {
            let (mut values, mut ones, mut sums) =
                (device.zeroed(2)?, device.upload(&[1, 1])?, device.zeroed(2)?);
            device.copy(&input, &mut values)?;
            module.add(&values, &ones, &mut sums)?;
            ones.copy_from(&[50, 60])?;
            kept = Some(device.filled(9u8, 3)?);
            device.copy(&sums, &mut output)
        })?;
        expect(kept.context("it was made")?.download()?, vec![9; 3])?;
        for round in 0..3 {
            let mut values = input.write()?;
            values.copy_from_slice(&[round, 10 * round]);
            fails_saying(graph.launch(), &["while the host is using its pinned memory"])?;
            drop(values);
            graph.launch()?;
            expect(output.read()?.to_vec(), vec![round + 1, 10 * round + 1])?;
        }
        Ok(())
    }),
    ("foreign_memory", |device, module| {
        let (owner, _range) =
            (device.upload(&[1u64, 2, 3])?, warpkiln::range("a name\0with {anything}"));
        // SAFETY: it is the owner's last two values, which outlive it.
        module.step(&mut unsafe { device.foreign_buffer(owner.address() + 8, 2) }?)?;
        // SAFETY: it is refused.
        let misaligned = unsafe { device.foreign_buffer::<u32>(owner.address() + 1, 1) };
        fails_saying(misaligned, &["is not the address of a `u32`"])?;
        expect(owner.download()?, vec![1, 7, 10])
    }),
];

pub const ON_GPU: &[(&str, Check)] = &[
    ("foreign_stream", |device, module| {
        let (from, mut out) = (device.filled(4, 8)?, device.zeroed(8)?);
        let mut doubled = device.zeroed(8)?;
        // SAFETY: the stream outlives all that is made from it here.
        let guest = unsafe {
            Device::from_stream(device.as_cust()?.context("it is a GPU")?.1.as_inner().cast())
        }?;
        module.copy_slowly(&from, &mut out)?;
        // SAFETY: likewise the memory, which its owner uses in the same stream.
        let view = unsafe { guest.foreign_buffer(out.address(), 8) }?;
        guest.load::<Kernels>()?.add(&view, &view, &mut doubled)?;
        drop((view, guest));
        expect_each(doubled.download()?, |_| 8)
    }),
    ("a_drop_does_not_wait_for_other_streams", |device, _| {
        use device_defaults::races::WaitForNobodyMethod;
        if crate::tools::is_in_sanitizer() {
            anyhow::bail!(crate::tests::Skip("the sanitizer runs one kernel at a time"));
        }
        let (busy, mut flag) = (device.new_stream()?, device.zeroed::<u32>(1)?);
        let (module, one) = (busy.load::<super::Defaults>()?, device.pin(&[1])?);
        // SAFETY: a word is copied whole, as by an atomic store.
        let mut alias = unsafe { device.foreign_buffer::<u32>(flag.address(), 1) }?;
        module.with(Launch::new(1, 1)).wait_for_nobody(&mut flag)?;
        // This would never end if it waited for that kernel, which only the copy releases.
        drop(device.zeroed::<u8>(1 << 20)?);
        device.copy(&one, &mut alias)?;
        Ok(busy.synchronize()?)
    }),
];
