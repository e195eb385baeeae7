//! Every element of every kind of output has one owner, whatever the launch.

use super::{Check, Defaults, fails_saying};
use crate::gpu::{expect, expect_each};
use anyhow::{Context, Result};
use device_defaults::owners::*;
use warpkiln::{Buffer, Device, Launch, Module};

pub const TESTS: &[(&str, Check)] = &[
    ("owners_of_cells", |device, _| {
        each_once(device, 7, |module, out, shape| module.cells(out.shaped_mut(shape)))
    }),
    ("owners_of_3d_tiles", |device, _| {
        each_once(device, 7, |module, out, shape| module.tiles_3d(out.shaped_mut(shape)))
    }),
    ("owners_of_block_rows", |device, _| {
        each_once(device, 1, |module, out, [_, height, width]| {
            module.block_rows(out.shaped_mut([height, width]))
        })
    }),
    ("owners_of_warp_rows", |device, _| {
        each_once(device, 1, |module, out, [_, height, width]| {
            module.warp_rows(out.shaped_mut([height, width]))
        })
    }),
    ("owners_of_tiles", |device, _| {
        each_once(device, 1, |module, out, [_, height, width]| {
            module.tiles(out.shaped_mut([height, width]))
        })
    }),
    ("register_tiles", |device, _| {
        for grid in [(1, 1), (2, 5), (9, 9)] {
            let mut out = device.zeroed(21 * 37)?;
            device
                .load::<Defaults>()?
                .with(Launch::new(grid, (4, 4)))
                .register_tiles(out.rows(37))?;
            expect_each(out.download()?, |i| code(i % 37, i / 37, 0))?;
        }
        Ok(())
    }),
    ("more_rows_than_a_grid_is_high", |device, _| {
        let (module, mut out) = (device.load::<Defaults>()?, device.zeroed(2 * 70_000)?);
        let launch = if device.is_cpu() { Launch::new(70_000, 2) } else { Launch::auto() };
        module.with(launch).block_rows(out.rows(2))?;
        expect_each(out.download()?, |i| code(i % 2, i / 2, 0))?;
        fails_saying(
            module.in_stated_blocks(out.rows(2)),
            &["would need a grid of [1, 70000, 1]", "BlockRows"],
        )
    }),
    ("values_and_windows", |device, _| {
        let module = device.load::<Defaults>()?;
        let input = device
            .upload(&Vec::from_iter((0..5 * 9 * 70).map(|i| code(i % 70, i / 70 % 9, i / 630))))?;
        for launch in [Launch::auto(), Launch::new(2, 40)] {
            let (mut of_blocks, mut of_warps) = (device.zeroed(7)?, device.zeroed(6)?);
            let window = input.view(..630).shaped([9, 70]).window([2..9, 3..68]);
            module.with(launch).row_sums(window, &mut of_blocks, &mut of_warps)?;
            let sum = |y| (3..68).map(|x| code(x, y + 2, 0)).sum();
            expect_each(of_blocks.download()?, sum)?;
            expect_each(of_warps.download()?, sum)?;
        }
        let mut out = device.zeroed(3 * 4 * 5)?;
        module.crop(
            input.shaped([5, 9, 70]).window([1..4, 5..9, 60..65]),
            out.shaped_mut([3, 4, 5]),
        )?;
        expect_each(out.download()?, |i| code(60 + i % 5, 5 + i / 5 % 4, 1 + i / 20))?;
        let wrong = module.crop(input.shaped([5, 9, 71]), out.shaped_mut([3, 4, 5]));
        fails_saying(wrong, &["[5, 9, 71] is not the buffer's 3150 values"])
    }),
    ("scatter", |device, _| {
        let (module, mut to) = (device.load::<Defaults>()?, device.zeroed(1001)?);
        let places = device.upload(&Vec::from_iter((0..1001).rev()))?;
        fails_saying(
            module.permute(&places, &mut to),
            &["has no output to take a launch's shape from"],
        )?;
        module.with(places.len()).permute(&places, &mut to)?;
        expect_each(to.download()?, |i| Padded { small: (1000 - i) as u8, large: 1000 - i as u64 })
    }),
    ("repeated_scans", |device, _| {
        let (mut out, mut values) = (device.zeroed(256 * 8)?, Vec::from_iter(0..256u32));
        device.load::<Defaults>()?.repeated_scans(20, &mut out)?;
        for round in 0..40 {
            (1..256).for_each(|i| values[i] = values[i].wrapping_add(values[i - 1]));
            let largest = if round < 20 { 0 } else { values.iter().copied().fold(0, u32::max) };
            values.iter_mut().for_each(|value| *value ^= largest);
        }
        expect_each(out.download()?, |i| values[i % 256])
    }),
    ("checked_grid_barriers", |device, _| {
        // Twice, since the driver's counter must be left as it was.
        (0..2).try_for_each(|_| expect(count_down(device, 0)?, vec![9; 1000]))
    }),
];

pub const PANICS: &[(&str, Check)] = &[
    ("own_in_a_small_launch", |device, _| {
        let (module, mut out) = (device.load::<Defaults>()?, device.zeroed(60 * 48)?);
        let launched = module.with(Launch::new((4, 1, 3), (16, 16))).own_cell(out.rows(60));
        fails_saying(
            launched.and_then(|()| device.synchronize()),
            &["smaller than the output", "owners.rs:"],
        )
    }),
    ("index_past_a_window", |device, _| {
        let (module, input, mut out) =
            (device.load::<Defaults>()?, device.zeroed(64)?, device.zeroed(8)?);
        let launched =
            module.crop(input.shaped([4; 3]).window([0..2, 0..1, 0..2]), out.shaped_mut([2; 3]));
        fails_saying(
            launched.and_then(|()| device.synchronize()),
            &["the len is 1 but the index is 1", "owners.rs:"],
        )
    }),
    ("a_block_leaves_the_grid", |device, _| {
        fails_saying(count_down(device, 1), &["has ended", "owners.rs:"])
    }),
    ("blocks_at_two_grid_barriers", |device, _| {
        fails_saying(count_down(device, 2), &["waits at", "owners.rs:"])
    }),
];

fn count_down(device: &Device, strays: u32) -> warpkiln::Result<Vec<u32>> {
    let (module, mut out) = (device.load::<Defaults>()?, device.zeroed(1000)?);
    module.with(Launch::new(5, 64).cooperative()).count_down(
        strays,
        &mut device.upload(&[9])?,
        &mut out,
    )?;
    out.download()
}

/// With seeded shapes of up to so many layers, in launches that are too small, too large, odd, and chosen.
fn each_once(
    device: &Device,
    most_layers: usize,
    launch: impl Fn(&Module<Defaults>, &mut Buffer<u32>, [usize; 3]) -> warpkiln::Result<()>,
) -> Result<()> {
    let (module, mut random) = (device.load::<Defaults>()?, fastrand::Rng::with_seed(21));
    for round in 0..24 {
        let shape @ [_, height, width] =
            [random.usize(1..=most_layers), random.usize(..20), random.usize(..45)];
        let [grid, block] =
            [4, 8].map(|most| (random.usize(1..most), random.usize(1..most), random.usize(1..4)));
        let shaped = if round % 3 == 0 { Launch::auto() } else { Launch::new(grid, block) };
        let mut out = device.zeroed(shape.iter().product())?;
        launch(&module.with(shaped), &mut out, shape)?;
        expect_each(out.download()?, |i| code(i % width, i / width % height, i / width / height))
            .with_context(|| format!("{shape:?} with {shaped:?}"))?;
    }
    Ok(())
}
