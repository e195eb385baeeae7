//! The blocks of a cluster either meet at the same barrier or fail.

use super::{Library, Named, run};
use crate::gpu::expect_each;
use anyhow::{Result, ensure};
use device_library::clusters::*;
use warpkiln::Launch;

pub const TESTS: &[Named] = &[
    ("cluster_rounds_that_match", |library| {
        // The largest grid does not fit the GPU at once.
        let large = if library.device.is_cpu() { 16 } else { 4096 };
        for (blocks, threads) in [(8, 1), (8, 45), (12, 256), (large, 128)] {
            expect_each(stray(library, (blocks, threads), 0)?, |i| rounds_of(i / threads))?;
        }
        Ok(())
    }),
    ("cluster_and_grid_barriers_that_match", |library| {
        let (mut left, mut out) = (library.device.upload(&[9])?, library.device.zeroed(1000)?);
        let launch = Launch::new(6, 64).cooperative();
        run!(library, CountDownInClustersKernel, launch, (&mut left, &mut out))?;
        expect_each(out.download()?, |_| 9)
    }),
];

pub const FAULTS: &[Named] = &[
    ("cluster_at_two_barriers", |library| fails(library, 1, "wait", &[1, 5])),
    ("cluster_and_grid_barrier", |library| fails(library, 2, "wait", &[2, 5])),
    ("cluster_loses_a_thread", |library| {
        fails(library, 3, if library.device.is_cpu() { "has ended" } else { "returned" }, &[5])
    }),
    ("cluster_loses_a_block", |library| fails(library, 4, "has ended", &[5])),
];

/// It differs from one cluster to the next, and is 0 for some.
fn rounds_of(block: usize) -> u32 {
    [3, 5, 0][block / 4 % 3]
}

fn stray(
    library: &Library,
    (blocks, threads): (usize, usize),
    how: u32,
) -> warpkiln::Result<Vec<u32>> {
    let counts = library.device.upload(&Vec::from_iter((0..blocks).map(rounds_of)))?;
    let mut out = library.device.zeroed(blocks * threads)?;
    let launch = Launch::new(blocks, threads);
    let launch = if how == 2 { launch.cooperative() } else { launch };
    run!(library, StrayFromClusterKernel, launch, (how, &counts, &mut out))?;
    out.download()
}

/// The message has those words, and names the lines of those arms.
fn fails(library: &Library, how: u32, words: &str, arms: &[u32]) -> Result<()> {
    let said = format!("{:?}", stray(library, (4, 64), how));
    let names = |arm| said.contains(&format!("clusters.rs:{}:", BEFORE_STRAYS + arm));
    ensure!(said.contains(words) && arms.iter().all(names), "it said {said}");
    Ok(())
}
