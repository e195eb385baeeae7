//! Builds the modules that `gpu-tests` runs, with whichever Rust and CUDA the environment names. Start
//! it in the repository's root; `cargo xtask` does.

mod compile;
mod fuzz;
mod operations;
mod programs;
mod scratch;
mod suites;

use anyhow::Result;
use clap::Parser;
use std::{sync::Mutex, thread};

#[derive(Parser)]
enum Task {
    /// Build the fixed suites
    Build(suites::Arguments),
    /// Build and run random programs, and shrink those that fail
    Fuzz(fuzz::Arguments),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Build(arguments) => suites::build(&arguments),
        Task::Fuzz(arguments) => fuzz::run(&arguments),
    }
}

/// Does `work(worker, item)` for every item, on all cores, and reports each failure.
fn in_parallel<T: Send>(items: Vec<T>, work: impl Fn(usize, T) -> Result<()> + Sync) -> Result<()> {
    let (queue, failures) = (Mutex::new(items.into_iter()), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().next();
    let serve = |worker| {
        for error in std::iter::from_fn(next).filter_map(|item| work(worker, item).err()) {
            failures.lock().unwrap().push(format!("{error:#}"));
        }
    };
    thread::scope(|scope| {
        for worker in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(move || serve(worker));
        }
    });
    let failures = failures.into_inner().unwrap();
    anyhow::ensure!(failures.is_empty(), "{}", failures.join("\n\n"));
    Ok(())
}
