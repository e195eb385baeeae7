//! Each kind of parameter, of kernel and of launch.

use super::{Check, Kernels, hopper};
use crate::gpu::{expect, expect_each};
use anyhow::{Result, ensure};
use cuda_std::glam::Vec4;
use device_typed::*;
use std::{array::from_fn, num::NonZeroU32};
use warpkiln::{Device, Launch, Module};

pub const TESTS: &[(&str, Check)] = &[
    ("values", values),
    ("views", |device, module| {
        let (input, mut out) = (device.upload(&[1, 2, 3, 40, 50, 60])?, device.zeroed(5)?);
        let add = module.kernel::<AddKernel>()?;
        add.launch(2, (input.view(1..3), input.view(4..=5), out.view_mut(1..3)))?;
        add.launch(0, (&device.zeroed(0)?, input.view(6..), out.split_at_mut(5).1))?;
        out.view_mut(4..).copy_from(&[9])?;
        expect(
            (out.download()?, out.view(2..).download()?),
            (vec![0, 52, 63, 0, 9], vec![63, 0, 9]),
        )
    }),
    ("generic_instances", |device, module| {
        let (mut floats, mut bytes) =
            (device.upload(&[0.5f32; 70])?, device.upload(&from_fn::<u8, 64, _>(|i| i as u8))?);
        module.kernel::<NeighboursKernel<f32, 1>>()?.launch(70, (&mut floats,))?;
        module.kernel::<NeighboursKernel<u8, 5>>()?.launch(64, (&mut bytes,))?;
        expect_each(floats.download()?, |i| if i == 69 { 0.5 } else { 1.0 })?;
        expect_each(bytes.download()?, |i| (i + (i + 5) % 64) as u8)
    }),
    ("kernel_of_a_library", |device, module| {
        let mut out = device.zeroed(1000)?;
        module.kernel::<CountUpKernel>()?.launch(1000, (7, &mut out))?;
        expect_each(out.download()?, |i| 7 + i as u32)
    }),
    ("unsafe_kernel", |device, module| {
        let mut out = device.zeroed(99)?;
        // SAFETY: there are that many.
        unsafe {
            module.kernel::<NumberKernel>()?.launch_unsafe(Launch::new(2, 8), (&mut out, 99))
        }?;
        expect_each(out.download()?, |i| i as u32)
    }),
    ("covering", |device, module| {
        let mut out = device.zeroed(50 * 20)?;
        for (launch, wanted) in
            [(Launch::covering(1000), [1000, 1]), (Launch::covering_2d(50, 20), [50, 20])]
        {
            module.kernel::<ShapeKernel>()?.launch(launch, (out.rows(50),))?;
            let [columns, rows, width, height] = out.download()?[999];
            ensure!((32..=96).contains(&(width * height)), "blocks of {width} by {height}");
            expect(
                [columns, rows],
                [u32::div_ceil(wanted[0], width), u32::div_ceil(wanted[1], height)],
            )?;
        }
        Ok(())
    }),
    ("constants", |device, module| {
        let (other, mut out) = (device.load::<Kernels>()?, device.zeroed(9)?);
        let offsets = module.kernel::<OffsetsKernel>()?;
        offsets.launch(2, (out.view_mut(..3),))?;
        module.set_constant(&OFFSETS, [8, 9])?;
        offsets.launch(2, (out.view_mut(3..6),))?;
        other.kernel::<OffsetsKernel>()?.launch(2, (out.view_mut(6..),))?;
        expect(out.download()?, vec![1, 2, 1, 8, 9, 8, 1, 2, 1])
    }),
    ("large_shared_memory", |device, module| {
        let mut out = device.zeroed(100)?;
        module
            .kernel::<ReverseFarKernel>()?
            .launch(Launch::new(1, 100).shared_bytes(60_000), (&mut out,))?;
        expect_each(out.download()?, |i| 99 - i as u32)
    }),
    ("warps_and_blocks", together),
    ("cooperative", |device, module| {
        let mut cells = device.upload(&from_fn::<u32, 200, _>(|i| i as u32))?;
        module
            .kernel::<RotateGridKernel>()?
            .launch(Launch::new(5, 40).cooperative(), (&mut cells,))?;
        expect_each(cells.download()?, |i| (5 + (i + 50) % 200 + i / 40 * 1000) as u32)?;
        // As many as run at once, which still cover it all.
        let mut out = device.zeroed(1 << 20)?;
        module
            .kernel::<CountUpKernel>()?
            .launch(Launch::covering(1 << 20).cooperative(), (0, &mut out))?;
        expect_each(out.download()?, |i| i as u32)
    }),
    ("waiting_for_a_later_block", |device, module| {
        let mut flag = device.zeroed(1)?;
        module.kernel::<WaitForLastKernel>()?.launch(Launch::new(3, 1), (&mut flag,))?;
        expect(flag.download()?, vec![2])
    }),
    ("special_functions", |device, module| {
        let mut out = device.zeroed(1)?;
        module.kernel::<SpecialKernel>()?.launch(Launch::new(1, 1), (0.25, &mut out))?;
        let tabled = [
            0.5f64.sqrt(),
            0.276_326_390_2,
            -0.674_489_750_2,
            3.625_609_908_2,
            0.007_771_889_3,
            0.056_140_992_7,
        ];
        let found = out.download()?[0];
        ensure!(
            found.iter().zip(tabled).all(|(found, tabled)| (found - tabled).abs() < 1e-9),
            "{found:?}"
        );
        Ok(())
    }),
    ("clusters", |device, _| {
        let mut out = device.zeroed(8 * 3)?;
        // SAFETY: it has no conditions of its own.
        unsafe {
            hopper(device)?
                .kernel::<NextInClusterKernel>()?
                .launch_unsafe(Launch::new(8, 3).cluster(4), (&mut out,))
        }?;
        expect_each(out.download()?, |i| (i / 12 * 4 + (i / 3 + 1) % 4) as u32)
    }),
];

fn values(device: &Device, module: &Module<Kernels>) -> Result<()> {
    let command = Command::Move { by: -3, speed: NonZeroU32::new(9) };
    let expected = ((39, true, u128::MAX / 7), [1, 2, 3], Aligned(4, 0.5), command, Vec4::W, 78);
    let ((a, b, c), d, e, _, g, _) = expected;
    let mut out =
        device.upload(&[((0, false, 0), [0; 3], Aligned(0, 0.0), Command::Stop, Vec4::ZERO, 0)])?;
    let table: [u16; 40] = from_fn(|i| 2 * i as u16);
    let arguments = (a, b, (), c, d, e, &device.upload(&[command])?, g, table, &mut out);
    module.kernel::<EchoKernel>()?.launch(Launch::new(1, 1), arguments)?;
    expect(out.download()?, vec![expected])
}

fn together(device: &Device, module: &Module<Kernels>) -> Result<()> {
    const SIZE: usize = 75;
    let values: [u32; 2 * SIZE] = from_fn(|i| (i * i * 7 % 101) as u32);
    let (mut total, mut out) = (device.zeroed::<f32>(1)?, device.zeroed(values.len())?);
    module
        .kernel::<TogetherKernel>()?
        .launch(Launch::new(2, (25, 3)), (&device.upload(&values)?, &mut total, &mut out))?;
    expect(total.download()?[0], values.iter().sum::<u32>() as f32)?;
    expect_each(out.download()?, |i| {
        let (block, rank) = (&values[i / SIZE * SIZE..][..SIZE], i % SIZE);
        let (warp, lane) = (block.chunks(32).nth(rank / 32).unwrap(), rank % 32);
        let having = |test: &dyn Fn(u32) -> bool| {
            (0..8).map(|lane| u32::from(test(warp[lane])) << lane).sum()
        };
        let masked = |value: &dyn Fn() -> u32| if lane < 8 { value() } else { 0 };
        [
            *warp.iter().max().unwrap(),
            1 + warp[..lane].iter().sum::<u32>(),
            block[..=rank].iter().sum(),
            block.iter().map(|x| x % 2).sum(),
            warp[lane / 3],
            masked(&|| having(&|x| x % 2 == 1)),
            masked(&|| having(&|x| x % 3 == warp[lane] % 3)),
            masked(&|| warp[..8].iter().fold(0, |sum, x| sum ^ x)),
            masked(&|| warp[if lane % 4 == 3 { lane } else { lane + 1 }]),
            masked(&|| warp[lane ^ 5]),
        ]
    })
}
