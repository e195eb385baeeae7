use super::{collect, random};
use crate::gpu::{Gpu, NamedCheck, Plain, download, expect, expect_each, run, upload};
use anyhow::Result;
use library_test_kernels::copies::TILE;
use std::array::from_fn;
use warpkiln::{Swizzle, TensorMap};

pub const TESTS: &[NamedCheck] = &[
    ("cp_async", copy_async),
    ("mbarrier_phases", |gpu| {
        expect_each(collect!(gpu, "barrier_phases", 1, 96, (7u32)), |i| {
            [(i as u32 + 7 * 33) % 96, 0]
        })
    }),
    ("cluster_positions", positions),
    ("distributed_shared", |gpu| {
        expect_each(collect!(gpu, "distributed_shared", 8, 32, ()), |i| {
            let in_block = |step: usize| (i / 128 * 128 + (i + 32 * step) % 128) as u32;
            [in_block(1), if i % 128 < 32 { 128 } else { 0 }, !in_block(3)]
        })
    }),
    ("tma_1d", |gpu| tiles(gpu, [1000], [256], [-8], [800])),
    ("tma_2d", |gpu| tiles(gpu, [40, 30], [32, 8], [16, -3], [12, 25])),
    ("tma_3d", |gpu| tiles(gpu, [20, 9, 7], [16, 4, 4], [8, 6, -1], [0, 1, 5])),
    ("tma_4d", |gpu| tiles(gpu, [12, 5, 6, 7], [8, 4, 4, 2], [8, 2, 1, 0], [4, 0, 3, 6])),
    ("tma_5d", |gpu| {
        tiles(gpu, [8, 5, 3, 6, 4], [4, 4, 2, 4, 2], [4, -1, 2, 1, 0], [0, 2, 0, 3, 2])
    }),
    ("tma_multicast", |gpu| {
        let values = random(400, |random| random.u32(..));
        let on_gpu = upload(&values)?;
        let map = TensorMap::new(on_gpu.as_device_ptr(), [400], [TILE as u32], Swizzle::None)?;
        expect_each(collect!(gpu, "multicast", 2, 256, (map)), |i| values[4 + i % TILE])
    }),
    ("tma_slices", |gpu| {
        let values = random(200, |random| random.u32(..));
        let (from, to) = (upload(&values)?, upload(&[0u32; 204])?);
        run!(gpu, "bulk_copy", 1, 1, (from.as_device_ptr(), from.len(), to.as_device_ptr()))?;
        expect(download(&to)?, [&values[..], &[0; 4]].concat())
    }),
];

fn copy_async(gpu: &Gpu) -> Result<()> {
    let input = random(64, |random| [(); 4].map(|()| random.u32(1..)));
    let on_gpu = upload(&input)?;
    expect_each(collect!(gpu, "copy_async", 1, 64, (on_gpu.as_device_ptr(), 64usize)), |i| {
        let (next, words) = ((i + 1) % 64, input[(i + 1) % 64]);
        [words, from_fn(|word| if word < next % 5 { words[word] } else { 0 }), words, words]
    })
}

fn positions(gpu: &Gpu) -> Result<()> {
    expect_each(collect!(gpu, "cluster_positions", (4, 6, 5), 1, ()), |i| {
        let (x, y, z) = (i as u32 % 4, i as u32 / 4 % 6, i as u32 / 24);
        [x % 2, y % 3, 0, 2, 3, 1, x / 2, y / 3, z, 2, 2, 5, y % 3 * 2 + x % 2, 6]
    })
}

/// Each corner leaves a part of the tile outside the tensor.
fn tiles<const RANK: usize>(
    gpu: &Gpu,
    size: [usize; RANK],
    tile: [u32; RANK],
    from: [i32; RANK],
    to: [i32; RANK],
) -> Result<()> {
    let mut values = random(size.iter().product(), |random| random.u32(1..));
    let (tensor, out) = (upload(&values)?, upload(&[7u32; TILE])?);
    let map = TensorMap::new(tensor.as_device_ptr(), size, tile, Swizzle::None)?;
    run!(
        gpu,
        format!("move_tile_{RANK}"),
        1,
        64,
        (map, Plain(from), Plain(to), out.as_device_ptr(), TILE)
    )?;

    let place = |corner: [i32; RANK], i: usize| {
        (0..RANK).rev().try_fold(0, |outer, axis| {
            let within = i as u32 / tile[..axis].iter().product::<u32>() % tile[axis];
            let at =
                usize::try_from(corner[axis] + within as i32).ok().filter(|&at| at < size[axis])?;
            Some(outer * size[axis] + at)
        })
    };
    let loaded: Vec<_> = (0..TILE).map(|i| place(from, i).map_or(0, |at| values[at])).collect();
    for (at, value) in
        loaded.iter().enumerate().filter_map(|(i, value)| place(to, i).zip(Some(value)))
    {
        values[at] = !value;
    }
    expect_each(download(&out)?, |i| loaded[i])?;
    expect_each(download(&tensor)?, |i| values[i])
}
