use crate::gpu::{Gpu, NamedCheck, download, expect, run, upload};
use anyhow::Result;

pub const TESTS: &[NamedCheck] = &[
    ("thread_indices", indices),
    ("barrier_inline", |gpu| barrier(gpu, "barrier_inline")),
    ("barrier_in_helper", |gpu| barrier(gpu, "barrier_in_helper")),
    ("barrier_votes", barrier_votes),
    ("atomics_under_contention", contention),
    ("polling_sees_another_block", hand_over),
];

fn indices(gpu: &Gpu) -> Result<()> {
    let (grid, block) = ([2, 3, 4], [5, 6, 7]);
    let positions = |[x, y, z]: [u32; 3]| {
        (0..z).flat_map(move |k| (0..y).flat_map(move |j| (0..x).map(move |i| [i, j, k])))
    };
    let threads: Vec<_> = positions(grid)
        .flat_map(|outer| positions(block).map(move |inner| (outer, inner)))
        .collect();
    let out = upload(&vec![[u32::MAX; 20]; threads.len()])?;
    run!(
        gpu,
        "indices",
        (grid[0], grid[1], grid[2]),
        (block[0], block[1], block[2]),
        (out.as_device_ptr())
    )?;
    threads.into_iter().zip(download(&out)?).try_for_each(|((outer, inner), row)| {
        let whole = [0, 1, 2].map(|axis| outer[axis] * block[axis] + inner[axis]);
        let rest = [whole[0], whole[0], whole[1], u32::from(whole == [0; 3]), 32];
        expect(&row[..], &[[inner, outer, block, grid, whole].as_flattened(), &rest].concat())
    })
}

fn barrier(gpu: &Gpu, kernel: &str) -> Result<()> {
    let out = upload(&[0u32; 512])?;
    run!(gpu, kernel, 2, 256, (out.as_device_ptr()))?;
    expect(download(&out)?, vec![8; 512])
}

fn barrier_votes(gpu: &Gpu) -> Result<()> {
    let out = upload(&[[9u32; 5]; 96])?;
    run!(gpu, "barrier_votes", 1, 96, (out.as_device_ptr()))?;
    expect(download(&out)?, vec![[64, 1, 0, 1, 0]; 96])
}

fn contention(gpu: &Gpu) -> Result<()> {
    let (words, wide, bytes) = (upload(&[0u32; 2])?, upload(&[0u64])?, upload(&[0u8, 1, 2, 3])?);
    run!(
        gpu,
        "contend",
        4,
        256,
        (words.as_device_ptr(), wide.as_device_ptr(), bytes.as_device_ptr())
    )?;
    expect(
        (download(&words)?, download(&wide)?, download(&bytes)?),
        (vec![1024, 512], vec![1 << 40], vec![250, 251, 252, 253]),
    )
}

fn hand_over(gpu: &Gpu) -> Result<()> {
    let (flags, payload, seen) = (upload(&[0u32])?, upload(&[0u32])?, upload(&[0u32])?);
    run!(
        gpu,
        "hand_over",
        2,
        1,
        (flags.as_device_ptr(), flags.len(), payload.as_device_ptr(), seen.as_device_ptr())
    )?;
    expect(download(&seen)?, vec![42])
}
