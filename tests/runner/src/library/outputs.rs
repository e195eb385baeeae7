use super::{Library, Named, run};
use crate::{gpu::expect_each, tests::Skip};
use anyhow::Result;
use device_library::outputs::*;
use warpkiln::{Launch, ViewMut, cust::launch};

pub const TESTS: &[Named] = &[
    ("output_stride", |library| {
        linear(
            library,
            |launch, out| Ok(run!(library, VisitAllKernel, launch, (out))?),
            |_| 5003,
            |i, threads| i % threads,
        )
    }),
    ("output_own", |library| {
        linear(
            library,
            |launch, out| Ok(run!(library, VisitOwnKernel, launch, (out))?),
            |threads| threads.min(5003),
            |i, _| i,
        )
    }),
    ("output_chunks", |library| {
        linear(
            library,
            |launch, out| Ok(run!(library, VisitChunksKernel, launch, (out))?),
            |_| 5003,
            |i, threads| i / 7 % threads,
        )
    }),
    ("output_2d", cells),
    ("output_2d_stays_inside", cells_stay_inside),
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

fn linear(
    library: &Library,
    visit: impl Fn(Launch, ViewMut<Visit>) -> Result<()>,
    length_for: fn(u64) -> u64,
    owner: fn(u64, u64) -> u64,
) -> Result<()> {
    for ((grid, block), length) in LAUNCHES
        .into_iter()
        .flat_map(|launch| [(launch, 0), (launch, length_for(volume(launch.0) * volume(launch.1)))])
    {
        let mut out = library.device.zeroed((length + GUARD) as usize)?;
        visit(Launch::new(grid, block), out.view_mut(..length as usize))?;
        let owner = |i| (i < length).then(|| owner(i, volume(grid) * volume(block)));
        expect_each(out.download()?, |i| {
            owner(i as u64).map_or([0; 3], |owner| [i as u64, owner, 1])
        })?;
    }
    Ok(())
}

fn cells(library: &Library) -> Result<()> {
    for (grid, block) in LAUNCHES {
        for (width, height) in [(0, 0), (9, 0), (1, 1), (101, 37)] {
            let mut out = library.device.zeroed(width * height)?;
            run!(library, VisitCellsKernel, Launch::new(grid, block), (out.rows(width)))?;
            expect_each(out.download()?, |i| {
                let (x, y) = ((i % width) as u32, (i / width) as u32);
                let of_block = y / block.1 % grid.1 * grid.0 + x / block.0 % grid.0;
                let owner = u64::from(of_block) * volume(block)
                    + u64::from(y % block.1 * block.0 + x % block.0);
                [(y << 16 | x).into(), owner, 1]
            })?;
        }
    }
    Ok(())
}

/// A typed launch takes a whole buffer as rows, which leaves nothing past the end to look at.
fn cells_stay_inside(library: &Library) -> Result<()> {
    let (function, stream) = library.raw("visit_cells")?;
    for (grid, block) in LAUNCHES {
        for (width, height) in [(0usize, 9usize), (9, 0), (1, 1), (101, 37)] {
            let out = library.device.zeroed::<Visit>(width * height + GUARD as usize)?;
            // SAFETY: the arguments are the kernel's.
            unsafe { launch!(function<<<grid, block, 0, stream>>>(out.address(), width, height)) }?;
            expect_each(out.view(width * height..).download()?, |_| [0; 3])?;
        }
    }
    Ok(())
}

/// An index of 32 bits would give the last block the first one's elements.
fn beyond_32_bits(library: &Library) -> Result<()> {
    if library.device.is_cpu() || crate::tools::is_in_sanitizer() {
        return Err(Skip("four billion threads take too long here").into());
    }
    let (launch, mut out) = (Launch::new((1 << 24) + 1, 256), library.device.zeroed(100)?);
    run!(library, VisitAllKernel, launch, (&mut out))?;
    run!(library, VisitCellsKernel, launch, (out.rows(100)))?;
    expect_each(out.download()?, |i| [i as u64, i as u64, 2])
}
