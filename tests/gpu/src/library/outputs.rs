use crate::gpu::{Gpu, NamedCheck, download, expect_each, run, upload};
use anyhow::Result;
use library_test_kernels::outputs::Visit;

pub const TESTS: &[NamedCheck] = &[
    ("output_stride", |gpu| linear(gpu, "visit_all", |i, threads| Some(i % threads))),
    ("output_own", |gpu| linear(gpu, "visit_own", |i, threads| (i < threads).then_some(i))),
    ("output_chunks", |gpu| linear(gpu, "visit_chunks", |i, threads| Some(i / 7 % threads))),
    ("output_2d", cells),
    ("output_beyond_32_bits", beyond_32_bits),
];

type Shape = (u32, u32, u32);

const LAUNCHES: [(Shape, Shape); 5] = [
    ((1, 1, 1), (1, 1, 1)),
    ((3, 1, 1), (33, 1, 1)),
    ((40, 1, 1), (256, 1, 1)),
    ((2, 3, 1), (8, 5, 1)),
    ((3, 2, 2), (3, 5, 7)),
];
/// Elements past the end, which nothing may touch.
const GUARD: u64 = 64;

fn volume((x, y, z): Shape) -> u64 {
    (x * y * z).into()
}

fn linear(gpu: &Gpu, kernel: &str, owner: fn(u64, u64) -> Option<u64>) -> Result<()> {
    for ((grid, block), length) in
        LAUNCHES.into_iter().flat_map(|launch| [(launch, 0), (launch, 5003)])
    {
        let out = upload(&vec![Visit::default(); (length + GUARD) as usize])?;
        run!(gpu, kernel, grid, block, (out.as_device_ptr(), length))?;
        let owner = |i| owner(i, volume(grid) * volume(block)).filter(|_| i < length);
        expect_each(download(&out)?, |i| {
            owner(i as u64).map_or([0; 3], |owner| [i as u64, owner, 1])
        })?;
    }
    Ok(())
}

fn cells(gpu: &Gpu) -> Result<()> {
    for (grid, block) in LAUNCHES {
        for (width, height) in [(0, 9), (9, 0), (1, 1), (101, 37)] {
            let out = upload(&vec![Visit::default(); (width * height + GUARD) as usize])?;
            run!(gpu, "visit_cells", grid, block, (out.as_device_ptr(), width, height))?;
            let visit = |x: u32, y: u32| {
                let of_block = y / block.1 % grid.1 * grid.0 + x / block.0 % grid.0;
                let owner = u64::from(of_block) * volume(block)
                    + u64::from(y % block.1 * block.0 + x % block.0);
                [(y << 16 | x).into(), owner, 1]
            };
            let (width, length) = (width as usize, (width * height) as usize);
            expect_each(download(&out)?, |i| {
                if i < length { visit((i % width) as u32, (i / width) as u32) } else { [0; 3] }
            })?;
        }
    }
    Ok(())
}

/// An index of 32 bits would give the last block the first one's elements.
fn beyond_32_bits(gpu: &Gpu) -> Result<()> {
    if crate::tools::is_in_sanitizer() {
        return Err(crate::tests::Skip("four billion threads take a sanitizer too long").into());
    }
    let (blocks, out) = ((1 << 24) + 1, upload(&[Visit::default(); 100])?);
    run!(gpu, "visit_all", blocks, 256, (out.as_device_ptr(), 100usize))?;
    run!(gpu, "visit_cells", blocks, 256, (out.as_device_ptr(), 100usize, 1usize))?;
    expect_each(download(&out)?, |i| [i as u64, i as u64, 2])
}
