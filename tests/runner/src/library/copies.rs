use super::{Library, Named, collect, random, run};
use crate::gpu::{expect, expect_each};
use anyhow::Result;
use cuda_std::{GridConstant, Output, launcher::Signature, tma};
use device_library::copies::*;
use std::array::from_fn;
use warpkiln::{Launch, Swizzle};

pub const CLUSTERS: &[Named] = &[("cluster_positions", positions)];

pub const TESTS: &[Named] = &[
    ("cp_async", copy_async),
    ("mbarrier_phases", |library| {
        expect_each(collect!(library, unsafe BarrierPhasesKernel, 1, 96, (7u32)), |i| {
            [(i as u32 + 7 * 33) % 96, 0]
        })
    }),
    ("distributed_shared", |library| {
        expect_each(collect!(library, unsafe DistributedSharedKernel, 8, 32, ()), |i| {
            let in_block = |step: usize| (i / 128 * 128 + (i + 32 * step) % 128) as u32;
            [in_block(1), if i % 128 < 32 { 128 } else { 0 }, !in_block(3)]
        })
    }),
    ("tma_1d", |library| tiles::<MoveTile_1Kernel, 1>(library, [1000], [256], [-8], [800])),
    ("tma_2d", |library| {
        tiles::<MoveTile_2Kernel, 2>(library, [40, 30], [32, 8], [16, -3], [12, 25])
    }),
    ("tma_3d", |library| {
        tiles::<MoveTile_3Kernel, 3>(library, [20, 9, 7], [16, 4, 4], [8, 6, -1], [0, 1, 5])
    }),
    ("tma_4d", |library| {
        tiles::<MoveTile_4Kernel, 4>(
            library,
            [12, 5, 6, 7],
            [8, 4, 4, 2],
            [8, 2, 1, 0],
            [4, 0, 3, 6],
        )
    }),
    ("tma_5d", |library| {
        tiles::<MoveTile_5Kernel, 5>(
            library,
            [8, 5, 3, 6, 4],
            [4, 4, 2, 4, 2],
            [4, -1, 2, 1, 0],
            [0, 2, 0, 3, 2],
        )
    }),
    ("tma_multicast", |library| {
        let values = random(400, |random| random.u32(..));
        let on_device = library.device.upload(&values)?;
        let map = on_device.tensor_map([400], [TILE as u32], Swizzle::None)?;
        expect_each(collect!(library, unsafe MulticastKernel, 2, 256, (map)), |i| {
            values[4 + i % TILE]
        })
    }),
    ("tma_slices", |library| {
        let values = random(200, |random| random.u32(..));
        let (from, mut to) =
            (library.device.upload(&values)?, library.device.upload(&[0u32; 204])?);
        run!(library, unsafe BulkCopyKernel, Launch::new(1, 1), (&from, &mut to))?;
        expect(to.download()?, [&values[..], &[0; 4]].concat())
    }),
];

fn copy_async(library: &Library) -> Result<()> {
    let input = random(64, |random| [(); 4].map(|()| random.u32(1..)));
    let on_device = library.device.upload(&input)?;
    expect_each(collect!(library, unsafe CopyAsyncKernel, 1, 64, (&on_device)), |i| {
        let (next, words) = ((i + 1) % 64, input[(i + 1) % 64]);
        [words, from_fn(|word| if word < next % 5 { words[word] } else { 0 }), words, words]
    })
}

fn positions(library: &Library) -> Result<()> {
    expect_each(collect!(library, ClusterPositionsKernel, (4, 6, 5), 1, ()), |i| {
        let (x, y, z) = (i as u32 % 4, i as u32 / 4 % 6, i as u32 / 24);
        [x % 2, y % 3, 0, 2, 3, 1, x / 2, y / 3, z, 2, 2, 5, y % 3 * 2 + x % 2, 6]
    })
}

/// Each corner leaves a part of the tile outside the tensor.
fn tiles<K, const RANK: usize>(
    library: &Library,
    size: [usize; RANK],
    tile: [u32; RANK],
    from: [i32; RANK],
    to: [i32; RANK],
) -> Result<()>
where
    K: Signature<fn(GridConstant<tma::TensorMap>, [i32; RANK], [i32; RANK], Output<u32>)>,
{
    let mut values = random(size.iter().product(), |random| random.u32(1..));
    let (tensor, mut out) =
        (library.device.upload(&values)?, library.device.upload(&[7u32; TILE])?);
    let map = tensor.tensor_map(size, tile, Swizzle::None)?;
    run!(library, unsafe K, Launch::new(1, 64), (map, from, to, &mut out))?;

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
    expect_each(out.download()?, |i| loaded[i])?;
    expect_each(tensor.download()?, |i| values[i])
}
