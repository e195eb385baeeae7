//! Times each algorithm and its twin in CUB on one GPU, and checks that their results agree.

mod cases;
mod timing;
mod twin;

use anyhow::{Result, ensure};
use cases::{CASES, Element, Quad};
use clap::Parser;
use std::path::PathBuf;
use timing::Measured;
use warpkiln::prelude::*;

warpkiln::compile_kernels!(arch = "sm_90", cubins = ["sm_90"]);

#[derive(Parser)]
struct Options {
    /// The cases to run [default: all]
    #[arg(value_parser = CASES)]
    cases: Vec<String>,
    /// The lengths, as powers of two
    #[arg(long, value_delimiter = ',', default_value = "16,20,24,28", value_parser = 10..=30)]
    powers: Vec<i64>,
    /// The twin, already compiled from cub.cu [default: compile it with nvcc]
    #[arg(long)]
    twin: Option<PathBuf>,
}

fn main() -> Result<()> {
    let Options { mut cases, powers, twin } = Options::parse();
    if cases.is_empty() {
        cases = CASES.map(String::from).into();
    }
    let device = Device::gpu(0)?;
    let mut twin = twin::Twin::start(twin)?;
    println!(
        "On {device}. Each cell has our microseconds in a graph, and our rate over CUB's in a graph and in plain calls.\n"
    );
    let columns = String::from_iter(powers.iter().map(|power| format!(" 2^{power} |")));
    println!("| Algorithm | Bytes |{columns}\n|---|---|{}", "---|".repeat(powers.len()));
    let mut all_agree = true;
    for case in &cases {
        for (bytes, run) in [runner::<u32>(), runner::<u64>(), runner::<Quad>()] {
            print!("| {case} | {bytes} |");
            for power in &powers {
                let (ours, theirs) =
                    (run(&device, case, 1 << power)?, twin.run(case, bytes, 1 << power)?);
                let (in_graph, in_calls) =
                    (theirs.in_graph / ours.in_graph, theirs.in_calls / ours.in_calls);
                let verdict = if ours.checksum == theirs.checksum { "" } else { " DIFFERS" };
                print!(" {:.1}, {in_graph:.2}, {in_calls:.2}{verdict} |", ours.in_graph);
                all_agree &= verdict.is_empty();
            }
            println!();
        }
    }
    ensure!(all_agree, "some results differ from CUB's");
    Ok(())
}

type Runner = fn(&Device, &str, usize) -> warpkiln::Result<Measured>;

fn runner<T: Element>() -> (usize, Runner) {
    (size_of::<T>(), cases::run::<T>)
}
