use super::{collect, random};
use crate::gpu::{Gpu, NamedCheck, Plain, download, expect, expect_each, run, upload};
use anyhow::{Result, ensure};
use library_test_kernels::threads::Affine;
use warpkiln::{LaunchError, launch_cooperative, resident_blocks};

pub const TESTS: &[NamedCheck] = &[
    ("warp_votes", votes),
    ("warp_shuffle_sources", shuffle_sources),
    ("warp_shuffle_types", shuffle_types),
    ("warp_collectives", |gpu| collectives(gpu, "warp_collectives", 32)),
    ("block_collectives", |gpu| collectives(gpu, "block_collectives", 1024)),
    ("barrier_in_other_crate", |gpu| {
        expect_each::<u32>(collect!(gpu, "barrier_in_other_crate", 2, 256, ()), |_| 8)
    }),
    ("scoped_atomics", contention),
    ("release_and_acquire", pass_along),
    ("grid_sync", grid_sync),
    ("clock", |gpu| {
        let cycles: Vec<u64> = collect!(gpu, "count_cycles", 1, 1, (7u32));
        expect((1000..1 << 36).contains(&cycles[0]), true)
    }),
];

fn votes(gpu: &Gpu) -> Result<()> {
    let inputs = random(32, |random| random.u32(..));
    let odd_lanes = (0..32).map(|lane| (inputs[lane] & 1) << lane).sum();
    let on_gpu = upload(&inputs)?;
    for mask in [u32::MAX, 0x0F0F_00F3, 1 << 17, odd_lanes, !odd_lanes] {
        let rows: Vec<[u32; 20]> =
            collect!(gpu, "votes", 1, 32, (on_gpu.as_device_ptr(), 32usize, mask));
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

fn shuffle_sources(gpu: &Gpu) -> Result<()> {
    for (width, b) in
        [1, 2, 4, 8, 16, 32].into_iter().flat_map(|width| (0..32).map(move |b| (width, b)))
    {
        expect_each::<[[u32; 2]; 4]>(
            collect!(gpu, "shuffle_sources", 1, 32, (b, width)),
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

fn shuffle_types(gpu: &Gpu) -> Result<()> {
    let inputs = random(32, |random| random.u128(..));
    let on_gpu = upload(&inputs)?;
    expect_each(collect!(gpu, "shuffle_types", 1, 32, (on_gpu.as_device_ptr(), 32usize)), |lane| {
        [8, 16, 16, 16, 32, 64, 64, 128, 128]
            .map(|bits| inputs[(lane + 1) % 32] & u128::MAX >> (128 - bits))
    })
}

/// `largest` is the most threads that work together.
fn collectives(gpu: &Gpu, kernel: &str, largest: usize) -> Result<()> {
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
        let on_gpu = upload(&inputs)?;
        let rows =
            collect!(gpu, kernel, 3, block, (on_gpu.as_device_ptr(), inputs.len(), Plain(initial)));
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

fn contention(gpu: &Gpu) -> Result<()> {
    let (singles, doubles, counts) =
        (upload(&[0f32; 3])?, upload(&[0f64; 2])?, upload(&[0u32; 3])?);
    run!(
        gpu,
        "contend_in_scopes",
        8,
        128,
        (singles.as_device_ptr(), doubles.as_device_ptr(), counts.as_device_ptr())
    )?;
    expect(
        (download(&singles)?, download(&doubles)?, download(&counts)?),
        (vec![1024.0, 1023.0, 512.0], vec![-256.0, -1023.0], vec![1024, 3072, 2048]),
    )
}

fn pass_along(gpu: &Gpu) -> Result<()> {
    let (turn, payload) = (upload(&[0u32])?, upload(&[1u32])?);
    run!(gpu, "pass_along", 12, 1, (turn.as_device_ptr(), payload.as_device_ptr()))?;
    expect(download(&payload)?[0], (0..12).fold(1, |payload, block| payload * 3 + block))
}

fn grid_sync(gpu: &Gpu) -> Result<()> {
    let (rotate, stream) = (gpu.module.get_function("rotate_grid")?, &gpu.stream);
    let most = resident_blocks(&rotate, 128, 0)?;
    let launch = |blocks: u32| -> Result<Vec<u32>> {
        let cells = upload(&(0..blocks * 128).collect::<Vec<_>>())?;
        // SAFETY: the arguments are the kernel's.
        unsafe {
            launch_cooperative!(rotate<<<blocks, 128, 0, stream>>>(cells.as_device_ptr(), cells.len(), 9u32))
        }?;
        stream.synchronize()?;
        download(&cells)
    };
    for blocks in [1, 7, most] {
        expect_each(launch(blocks)?, |i| (i as u32 + 9 * 1001) % (blocks * 128) + 9)?;
    }
    let refusal = launch(most + 1).err().and_then(|error| error.downcast().ok());
    ensure!(
        matches!(refusal, Some(LaunchError::TooManyBlocks { .. })),
        "one block too many gave {refusal:?}"
    );
    Ok(())
}
