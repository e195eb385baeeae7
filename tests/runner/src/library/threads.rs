use super::{Library, Named, collect, random, run};
use crate::gpu::{expect, expect_each};
use anyhow::{Result, ensure};
use cuda_std::{
    Output,
    launcher::{SafeKernel, Signature},
};
use device_library::threads::*;
use warpkiln::{
    Launch, LaunchError,
    raw::{launch_cooperative, resident_blocks},
};

pub const TESTS: &[Named] = &[
    ("warp_votes", votes),
    ("warp_shuffle_sources", shuffle_sources),
    ("warp_shuffle_types", shuffle_types),
    ("warp_collectives", |library| collectives::<WarpCollectivesKernel>(library, 32)),
    ("block_collectives", |library| collectives::<BlockCollectivesKernel>(library, 1024)),
    ("barrier_in_other_crate", |library| {
        expect_each::<u32>(collect!(library, BarrierInOtherCrateKernel, 2, 256, ()), |_| 8)
    }),
    ("scoped_atomics", contention),
    ("release_and_acquire", pass_along),
    ("grid_sync", grid_sync),
    ("grid_sync_with_plain_cust", raw_grid_sync),
    ("clock", |library| {
        library.needs_gpu("only a GPU counts its cycles")?;
        let cycles: Vec<u64> = collect!(library, CountCyclesKernel, 1, 1, (7u32));
        expect((1000..1 << 36).contains(&cycles[0]), true)
    }),
];

fn votes(library: &Library) -> Result<()> {
    let inputs = random(32, |random| random.u32(..));
    let odd_lanes = (0..32).map(|lane| (inputs[lane] & 1) << lane).sum();
    let on_device = library.device.upload(&inputs)?;
    for mask in [u32::MAX, 0x0F0F_00F3, 1 << 17, odd_lanes, !odd_lanes] {
        let rows: Vec<[u32; 20]> = collect!(library, unsafe VotesKernel, 1, 32, (&on_device, mask));
        let lanes = || (0..32).filter(|lane| mask >> lane & 1 == 1);
        let values = || lanes().map(|lane| inputs[lane]);
        let having = |test: &dyn Fn(u32) -> bool| {
            lanes().map(|lane| u32::from(test(inputs[lane])) << lane).sum::<u32>()
        };
        for lane in lanes() {
            let (odd, alike) = (having(&|x| x % 2 == 1), having(&|x| x % 3 == inputs[lane] % 3));
            let active = rows[lane][1];
            ensure!(
                active >> lane & 1 == 1 && active & !mask == 0,
                "lane {lane} finds {active:#x} active"
            );
            let signed = || values().map(u32::cast_signed);
            let expected = [
                lane as u32,
                active,
                1,
                0,
                (odd == mask).into(),
                (odd != 0).into(),
                odd,
                alike,
                alike,
                alike,
                mask,
                if alike == mask { mask } else { 0 },
                values().fold(0, u32::wrapping_add),
                values().fold(u32::MAX, u32::min),
                values().fold(0, u32::max),
                signed().fold(i32::MAX, i32::min) as u32,
                signed().fold(i32::MIN, i32::max) as u32,
                values().fold(u32::MAX, |all, x| all & (x | inputs[0])),
                values().fold(0, |any, x| any | x & inputs[0]),
                values().fold(0, |sum, x| sum ^ x),
            ];
            expect(rows[lane], expected)?;
        }
    }
    Ok(())
}

fn shuffle_sources(library: &Library) -> Result<()> {
    for (width, b) in
        [1, 2, 4, 8, 16, 32].into_iter().flat_map(|width| (0..32).map(move |b| (width, b)))
    {
        expect_each::<[[u32; 2]; 4]>(
            collect!(library, unsafe ShuffleSourcesKernel, 1, 32, (b as u32, width as u32)),
            |lane| {
                let (lane, first) = (lane as i32, lane as i32 / width * width);
                let from = |source: i32, lowest| match (lowest..first + width).contains(&source) {
                    true => [source as u32, 1],
                    false => [lane as u32, 0],
                };
                [
                    from(first + b % width, first),
                    from(lane - b, first),
                    from(lane + b, first),
                    from(lane ^ b, 0),
                ]
            },
        )?;
    }
    Ok(())
}

fn shuffle_types(library: &Library) -> Result<()> {
    let inputs = random(32, |random| random.u128(..));
    let on_device = library.device.upload(&inputs)?;
    expect_each(collect!(library, unsafe ShuffleTypesKernel, 1, 32, (&on_device)), |lane| {
        [8, 16, 16, 16, 32, 64, 64, 128, 128]
            .map(|bits| inputs[(lane + 1) % 32] & u128::MAX >> (128 - bits))
    })
}

/// `largest` is the most threads that work together.
fn collectives<K>(library: &Library, largest: usize) -> Result<()>
where
    K: Signature<fn(&[Affine], Affine, Output<[Affine; 4]>)> + SafeKernel,
{
    let initial = Affine { tag: 1, scale: 3, shift: 5 };
    for block in [
        (1, 1, 1),
        (31, 1, 1),
        (32, 1, 1),
        (33, 1, 1),
        (5, 7, 3),
        (16, 16, 1),
        (1000, 1, 1),
        (32, 8, 4),
    ] {
        let size = (block.0 * block.1 * block.2) as usize;
        let inputs = random(3 * size, |random| Affine {
            tag: random.u8(..),
            scale: random.u64(..) | 1,
            shift: random.u16(..),
        });
        let on_device = library.device.upload(&inputs)?;
        let rows = collect!(library, K, 3, block, (&on_device, initial));
        expect_each(rows, |i| {
            let of_block = &inputs[i / size * size..][..size];
            let (group, rank) =
                (of_block.chunks(largest).nth(i % size / largest).unwrap(), i % size % largest);
            let combined = |values: &[Affine]| values.iter().copied().reduce(Affine::then).unwrap();
            let last = match largest {
                32 => group[rank / 2],
                _ => Affine {
                    tag: group.iter().map(|value| value.tag).max().unwrap(),
                    ..group[rank]
                },
            };
            [
                combined(group),
                combined(&group[..=rank]),
                group[..rank].iter().copied().fold(initial, Affine::then),
                last,
            ]
        })?;
    }
    Ok(())
}

fn contention(library: &Library) -> Result<()> {
    let device = &library.device;
    let (mut singles, mut doubles, mut counts) =
        (device.zeroed(1)?, device.zeroed(1)?, device.zeroed(1)?);
    run!(
        library,
        ContendInScopesKernel,
        Launch::new(8, 128),
        (&mut singles, &mut doubles, &mut counts)
    )?;
    expect(
        (singles.download()?[0], doubles.download()?[0], counts.download()?[0]),
        ([1024.0, 1023.0, 512.0], [-256.0, -1023.0], [1024, 3072, 2048]),
    )
}

fn pass_along(library: &Library) -> Result<()> {
    let (mut turn, mut payload) = (library.device.upload(&[0])?, library.device.upload(&[1])?);
    run!(library, unsafe PassAlongKernel, Launch::new(12, 1), (&mut turn, &mut payload))?;
    expect(payload.download()?[0], (0..12).fold(1, |payload, block| payload * 3 + block))
}

fn expect_rotated(cells: Vec<u32>) -> Result<()> {
    let count = cells.len() as u32;
    expect_each(cells, |i| (i as u32 + 9 * 1001) % count + 9)
}

fn grid_sync(library: &Library) -> Result<()> {
    [1, 7].into_iter().try_for_each(|blocks| {
        let mut cells = library.device.upload(&Vec::from_iter(0..blocks * 128))?;
        run!(library, RotateGridKernel, Launch::new(blocks, 128).cooperative(), (&mut cells, 9))?;
        expect_rotated(cells.download()?)
    })
}

fn raw_grid_sync(library: &Library) -> Result<()> {
    let (rotate, stream) = library.raw("rotate_grid")?;
    let most = resident_blocks(&rotate, 128, 0)?;
    let cells = library.device.upload(&Vec::from_iter(0..most * 128))?;
    // SAFETY: the arguments are the kernel's.
    let launch = |blocks: u32| unsafe {
        launch_cooperative!(rotate<<<blocks, 128, 0, stream>>>(cells.as_device_ptr(), cells.len(), 9u32))
    };
    launch(most)?;
    expect_rotated(cells.download()?)?;
    let refusal = launch(most + 1);
    ensure!(
        matches!(refusal, Err(LaunchError::TooManyBlocks { .. })),
        "one block too many gave {refusal:?}"
    );
    Ok(())
}
