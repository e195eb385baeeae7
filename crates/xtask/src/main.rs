//! This repository's chores. Each does its own set-up.

mod bench;
mod build_times;
mod bundle;
mod cmake;
mod differential;
mod examples;
mod lint;
mod planted;
mod python;
mod steps;
mod test;
mod toolchains;
mod workspace;

use anyhow::Result;
use clap::Parser;
use std::process::ExitCode;
use workspace::Workspace;
use xshell::cmd;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Compile and assemble each example into target/ptx-examples, and run it if there is a GPU
    Examples,
    /// Run the quick tests
    Test {
        /// Also the corpus, the planted faults, the stress tests, and the other supported releases of Rust and CUDA
        #[arg(long)]
        all: bool,
    },
    /// Check formatting, and run clippy on host and device code
    Lint,
    /// Build the Python packages into target/wheels, and run their tests and mypy
    Python {
        /// Optimise the wheels, as for a benchmark
        #[arg(long)]
        release: bool,
    },
    /// Write target/gpu-bundle, whose `run` needs only a driver
    GpuBundle {
        /// With the further builds and toolchains of `test --all`
        #[arg(long)]
        all: bool,
    },
    /// Write target/bench-bundle, whose `run` times Rust against CUDA C++ on a Hopper GPU
    Bench,
    /// Time builds of a small kernel against nvcc's, on this machine
    BuildTimes,
    /// Run random programs, and shrink those that fail into target/fuzz
    #[command(disable_help_flag = true)]
    Fuzz {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Write to target/sweep chains of 8- and 16-bit operations, for the GPU bundle to run on every input
    #[command(disable_help_flag = true)]
    Sweep {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Plant faults in a copy of the back end, and see that the tests catch them
    Planted {
        /// Only the faults in files whose names contain one of these, such as `narrowing`
        names: Vec<String>,
    },
    /// Measure the back end's time and memory for ten times the kernels
    Scaling,
}

fn main() -> ExitCode {
    let task = Task::parse();
    // SAFETY: no thread has been started.
    match unsafe { Workspace::set_up() }.and_then(|workspace| perform(task, &workspace)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn perform(task: Task, workspace: &Workspace) -> Result<()> {
    match task {
        Task::Examples => examples::run_all(workspace),
        Task::Test { all } => test::run_all(workspace, all),
        Task::Lint => lint::run_all(workspace),
        Task::Python { release } => python::test(workspace, release),
        Task::GpuBundle { all } => {
            let mut modules = vec![
                differential::build_suites(workspace, false)?,
                differential::build_corpus(workspace)?,
            ];
            if all {
                modules.push(differential::build_further(workspace)?);
            }
            bundle::write(workspace, &modules).map(drop)
        }
        Task::Fuzz { arguments } => {
            let (tool, runner, out) = (
                workspace.build_module_tool()?,
                workspace.build_runner()?,
                workspace.target.join("fuzz"),
            );
            Ok(cmd!(workspace.shell, "{tool} fuzz --runner {runner} --out {out} {arguments...}")
                .run()?)
        }
        Task::Sweep { arguments } => {
            let (tool, out) = (workspace.build_module_tool()?, workspace.empty_folder("sweep")?);
            Ok(cmd!(workspace.shell, "{tool} sweep --no-assemble --out {out} {arguments...}")
                .run()?)
        }
        Task::Bench => bench::write(workspace),
        Task::BuildTimes => build_times::measure(workspace),
        Task::Planted { names } => planted::check(workspace, &names),
        Task::Scaling => {
            Ok(workspace.shell.cmd(workspace.build_module_tool()?).arg("scaling").run()?)
        }
    }
}
