//! This repository's chores. Each does its own set-up.

mod bundle;
mod examples;
mod lint;
mod workspace;

use anyhow::Result;
use clap::Parser;
use std::process::{Command, ExitCode};
use warpkiln_toolkit::{Environment, Toolkit, pins::PINS, settings, setup};
use workspace::{Workspace, run};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Compile and assemble each example into target/ptx-examples, and run it if there is a GPU
    Examples,
    /// Run every test that this machine can
    Test,
    /// Check formatting, and run clippy on host and device code
    Lint,
    /// Write target/gpu-bundle, whose `run` needs only a driver
    GpuBundle,
}

fn main() -> ExitCode {
    let task = Task::parse();
    let outcome = Workspace::set_up().and_then(|workspace| match task {
        Task::Examples => examples::run_all(&workspace),
        Task::Test => test(&workspace),
        Task::Lint => lint::run_all(&workspace),
        Task::GpuBundle => bundle::write(&workspace).map(drop),
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn test(workspace: &Workspace) -> Result<()> {
    // The compute_61 tests need the oldest release. With a toolkit named, they skip unless it is that.
    let oldest = Environment::current().with(settings::CUDA, PINS.cuda.oldest().to_string());
    if oldest.get(settings::TOOLKIT).is_none() && Toolkit::find(&oldest).is_err() {
        setup::ensure_toolkit(&oldest)?;
    }
    run(workspace.cargo("test").args(["--workspace", "--no-fail-fast"]))?;
    run(Command::new(bundle::write(workspace)?).arg("--allow-skip"))
}
