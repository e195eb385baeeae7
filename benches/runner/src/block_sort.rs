//! The example that calls CUB from Rust, against the same kernel all in C++.

use crate::{
    case::check_each,
    data,
    gpu::{Gpu, ROUNDS, Work},
    report::BlockSortRow,
};
use anyhow::{Result, ensure};
use std::cell::RefCell;
use warpkiln::cust::module::Module;

pub const NAME: &str = "block_sort";
const THREADS: usize = 256;
const LENGTH: usize = 1 << 24;

pub fn measure(gpu: &Gpu) -> Result<BlockSortRow> {
    let mut expected = data::random(LENGTH, |random| [(); 4].map(|()| random.u32(..)));
    let (keys, sorted) = (gpu.device.upload(&expected)?, gpu.poisoned::<[u32; 4]>(LENGTH)?);
    expected.chunks_mut(THREADS).for_each(|tile| tile.as_flattened_mut().sort_unstable());

    let words = [keys.address(), LENGTH as u64, sorted.address(), LENGTH as u64].map(|word| [word]);
    let run = |module: &Module| {
        let (kernel, blocks) = (module.get_function("sort_tiles")?, (LENGTH / THREADS) as u32);
        // SAFETY: both kernels take two slices, and the buffers have those lengths.
        unsafe { gpu.launch(&kernel, (blocks, 1), (THREADS as u32, 1), &words) }
    };
    let (linked, twin) = (gpu.load_raw(NAME)?, gpu.build_twins("block_sort.cu", false)?);
    let (sides, sorted): ([Work; 2], _) =
        ([&|| run(&linked), &|| run(&twin)], RefCell::new(sorted));
    check_each(&sides, &["Warpkiln", "nvcc"], &sorted, |found| {
        ensure!(found == expected, "the order is not the CPU's");
        Ok(())
    })?;
    let rates =
        Vec::from_iter(gpu.time(&sides, ROUNDS)?.into_iter().map(|ms| 4e3 * LENGTH as f64 / ms));
    Ok(BlockSortRow { linked_per_second: rates[0], nvcc_per_second: rates[1] })
}
