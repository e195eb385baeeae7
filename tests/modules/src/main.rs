//! Builds the modules that `gpu-tests` runs, with whichever Rust and CUDA the environment names. Start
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
use std::{
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
};

#[derive(Parser)]
enum Task {
    /// Build the fixed suites
    Build(suites::Arguments),
    /// Build and run random programs, and shrink those that fail
    Fuzz(fuzz::Arguments),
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
        Task::Sweep(arguments) => sweep::build(&arguments),
        Task::Show { seed } => {
            println!("{}", programs::Program::generate(seed).source());
            Ok(())
        }
        Task::Scaling => scaling::measure(),
    }
}

/// Does `work(worker, item)` for every item, on all cores, and reports each failure.
fn in_parallel<T: Send>(items: Vec<T>, work: impl Fn(usize, T) -> Result<()> + Sync) -> Result<()> {
    let (queue, failures) = (Mutex::new(items.into_iter()), AtomicUsize::new(0));
    let next = || queue.lock().unwrap().next();
    let serve = |worker| {
        for error in std::iter::from_fn(next).filter_map(|item| work(worker, item).err()) {
            eprintln!("error: {error:#}");
            failures.fetch_add(1, Ordering::Relaxed);
        }
    };
    thread::scope(|scope| {
        for worker in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(move || serve(worker));
        }
    });
    let failures = failures.into_inner();
    anyhow::ensure!(failures == 0, "{failures} of the jobs above failed");
    Ok(())
}
