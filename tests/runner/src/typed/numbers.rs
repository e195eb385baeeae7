//! By default every bit of a result is the host's.

use super::{Check, kernel};
use crate::gpu::{expect, expect_each};
use device_defaults::numbers::*;
use warpkiln::Launch;

pub const TESTS: &[(&str, Check)] = &[
    ("floats_are_the_hosts", |device, _| {
        let values = Vec::from_iter((1..1000).map(|i| i as f32 * 0.001_045));
        let (on_device, mut out) = (device.upload(&values)?, device.zeroed(values.len())?);
        kernel::<FloatsKernel>(device)?.launch(values.len(), (&on_device, &on_device, &mut out))?;
        let bits = |floats: [f32; 8]| floats.map(f32::to_bits);
        expect_each(out.download()?.into_iter().map(bits).collect(), |i| {
            bits(floats_of(values[i], values[i]))
        })
    }),
    ("one_kernel_fuses", |device, _| {
        let (a, mut out) = (1.1f32, device.zeroed(1)?);
        kernel::<FusedKernel>(device)?
            .launch(1, (&device.upload(&[a])?, &device.upload(&[a * a])?, &mut out))?;
        expect(out.download()?[0], if device.is_cpu() { 0.0 } else { a.mul_add(a, -(a * a)) })
    }),
    ("narrow_maximum", |device, _| {
        let (values, mut out) = (Vec::from_iter(i16::MIN..=i16::MAX), device.zeroed(1 << 16)?);
        kernel::<ZerosKernel>(device)?
            .launch(values.len(), (&device.upload(&values)?, &mut out))?;
        expect_each(out.download()?, |i| zeros_of(values[i]))
    }),
    ("atomic_sums_keep_subnormals", |device, _| {
        let (add_each, tiny) = (kernel::<AddEachKernel>(device)?, f32::from_bits(1));
        let many = if device.is_cpu() || crate::tools::is_in_sanitizer() { 4 } else { 1000 };
        let least_for_the_instruction = 2f32.powi(-100);
        let sums = [
            (0.0, 1e-39, 4),
            (0.0, tiny, many),
            (tiny, 0.0, many),
            (-0.0, 0.0, 1),
            (1e-39, -1e-40, 1),
            (1e-38, least_for_the_instruction, 1),
        ];
        for (start, addend, blocks) in sums {
            let mut total = device.upload(&[start])?;
            add_each.launch(Launch::new(blocks, 250), (addend, &mut total))?;
            expect(
                total.download()?[0].to_bits(),
                (0..blocks * 250).fold(start, |sum: f32, _| sum + addend).to_bits(),
            )?;
        }
        Ok(())
    }),
    ("each_tiny_addition_sees_another_sum", |device, _| {
        let (mut totals, mut before) = (device.zeroed::<f32>(5)?, device.zeroed(3000)?);
        kernel::<AddInTurnKernel>(device)?
            .launch(3000, (f32::from_bits(1), &mut totals, &mut before))?;
        let before = before.download()?;
        for (bin, total) in totals.download()?.into_iter().enumerate() {
            let adders = (bin..3000).step_by(5).filter(|i| i % 3 != 0);
            let mut seen = Vec::from_iter(adders.map(|i| before[i].to_bits()));
            seen.sort_unstable();
            expect((total.to_bits(), seen), (400, Vec::from_iter(0..400)))?;
        }
        Ok(())
    }),
];
