//! A Rust kernel that sorts tiles with CUB's block sort. It needs `warpkiln setup --cpp`.

use std::process::ExitCode;
use warpkiln::prelude::*;

warpkiln::compile_kernels!(link = ["src/sort.cu"]);

const THREADS: usize = 256;
/// What test runners take for a skip.
const NOT_RUN: u8 = 77;

#[cuda_std::gpu_only]
unsafe extern "C" {
    fn sort_in_block(keys: &mut [u32; 4]);
}

#[kernel(block = 256)]
fn sort_tiles(keys: &[[u32; 4]], mut sorted: Output<[u32; 4]>) {
    // A thread past the end has the greatest keys, which stay there.
    let mut own = keys.get(thread::index_1d() as usize).copied().unwrap_or([u32::MAX; 4]);
    // SAFETY: the block has 256 threads, and each gets here once.
    unsafe { sort_in_block(&mut own) };
    if let Some((_, place)) = sorted.own() {
        *place = own;
    }
}

fn main() -> anyhow::Result<ExitCode> {
    let device = Device::auto()?;
    if device.is_cpu() {
        println!("block_sort: not run, since C++ needs a GPU");
        return Ok(NOT_RUN.into());
    }
    let mut random = fastrand::Rng::with_seed(9);
    let mut keys = Vec::from_iter((0..1_000_003).map(|_| [(); 4].map(|()| random.u32(..))));
    let mut sorted = device.zeroed(keys.len())?;
    device.sort_tiles(&device.upload(&keys)?, &mut sorted)?;

    keys.chunks_mut(THREADS).for_each(|tile| tile.as_flattened_mut().sort());
    anyhow::ensure!(sorted.download()? == keys, "the GPU's order is not the CPU's");
    println!("block_sort: {} tiles are right, on {device}", keys.len().div_ceil(THREADS));
    Ok(ExitCode::SUCCESS)
}
