//! Builds modules of [chains](differential_harness::chains), which only a GPU can judge.

use crate::{compile::Destination, in_parallel, scratch::ScratchCrate};
use anyhow::Result;
use cuda_builder::CudaBuilder;
use differential_harness::{Suite, Variant, chains};
use std::ops::Range;

const IN_A_MODULE: u64 = 2048;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    destination: Destination,
    /// The first chain's seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many chains
    #[arg(long, default_value_t = 16 * IN_A_MODULE)]
    count: u64,
}

pub fn build(Arguments { destination, seed, count }: &Arguments) -> Result<()> {
    let starts = (*seed..seed + count).step_by(IN_A_MODULE as usize);
    in_parallel(starts.enumerate().collect(), |worker, (index, start)| {
        let (builder, suite) =
            prepare(&format!("sweep{worker}"), start..(start + IN_A_MODULE).min(seed + count))?;
        let variant = if index % 4 == 3 { Variant::Modern } else { Variant::Default };
        destination.compile(&format!("chains-{start}"), builder, suite, variant).map(drop)
    })?;
    println!("on a GPU, run them with the bundle's `run --modules {}`", destination.out.display());
    Ok(())
}

pub fn prepare(name: &str, seeds: Range<u64>) -> Result<(CudaBuilder, Suite)> {
    let kernels: String =
        seeds.clone().step_by(chains::IN_A_KERNEL as usize).map(chains::kernel).collect();
    Ok((ScratchCrate::of_kernels(name, &kernels)?.builder(), Suite::Chains(seeds)))
}
