//! Builds the modules that `test-runner` runs, with whichever Rust and CUDA the environment names. Start
//! it in the repository's root; `cargo xtask` does.

mod compile;
mod fuzz;
mod operations;
mod programs;
mod scaling;
mod scratch;
mod suites;
mod sweep;

use anyhow::Result;
use clap::Parser;
use rayon::prelude::*;

#[derive(Parser)]
enum Task {
    /// Build the fixed suites
    Build(suites::Arguments),
    /// Build and run random programs, and shrink those that fail
    Fuzz(fuzz::Arguments),
    /// Name the pass that breaks the random program of one seed
    Blame(fuzz::BlameArguments),
    /// Build chains of narrow operations, for a GPU to run on every input
    Sweep(sweep::Arguments),
    /// Measure the back end on ten times the kernels
    Scaling,
    /// Print the random program of one seed
    Show { seed: u64 },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Build(arguments) => suites::build(&arguments),
        Task::Fuzz(arguments) => fuzz::run(&arguments),
        Task::Blame(arguments) => fuzz::blame(&arguments),
        Task::Sweep(arguments) => sweep::build(&arguments),
        Task::Show { seed } => {
            println!("{}", programs::Program::generate(seed).source());
            Ok(())
        }
        Task::Scaling => scaling::measure(),
    }
}

/// Does `work(worker, item)` for every item, in order and on all cores, and reports each failure.
fn in_parallel<T: Send>(items: Vec<T>, work: impl Fn(usize, T) -> Result<()> + Sync) -> Result<()> {
    let attempt = |item| work(rayon::current_thread_index().unwrap_or(0), item).err();
    let errors = items.into_iter().par_bridge().filter_map(attempt);
    let failures = errors.inspect(|error| eprintln!("error: {error:#}")).count();
    anyhow::ensure!(failures == 0, "{failures} of the jobs above failed");
    Ok(())
}
