//! The `warpkiln` program. It is a library only so that each package of tests can build a copy to drive.

/// In place of `std`'s, which panics when the reader has stopped early.
macro_rules! println {
    ($($text:tt)*) => {
        crate::print_all(format!("{}\n", format_args!($($text)*)).as_bytes())
            .expect("cannot write to the standard output")
    };
}

mod build;
mod doctor;
mod exec;
mod gpu_check;
mod gpu_runner;
mod header;
mod inspect;
mod new;
mod setup;
mod tools;

use anyhow::Context;
use clap::{CommandFactory, Parser};
use cuda_builder::{CudaBuilder, NvvmArch};
use std::{
    ffi::OsString,
    io::{self, Write},
    os::unix::process::CommandExt,
    path::PathBuf,
    process::ExitCode,
};
use warpkiln_toolkit::{Compiler, Environment};

/// Compiles ordinary Rust to NVIDIA GPU kernels.
#[derive(Parser)]
#[command(
    name = "warpkiln",
    version,
    after_help = "To start:\n  warpkiln setup\n  warpkiln new hello && cd hello\n  cargo test && cargo run"
)]
enum Command {
    /// Install what is missing (NVIDIA's compiler, rust-src) into your cache, without root
    Setup(setup::Arguments),
    /// Make a project that builds, tests and runs as it comes
    New(new::Arguments),
    /// Compile a kernel crate to PTX, or to LTOIR for C++
    Build(build::Arguments),
    /// Show each kernel's registers, shared memory, stack and spills, or its code
    Inspect(inspect::Arguments),
    /// Run a program under cuda-gdb, with its kernels' variables
    #[command(
        after_help = "Examples:\n  warpkiln debug -- input.txt\n  warpkiln debug test --lib my_test"
    )]
    Debug(tools::Arguments),
    /// Run a program under compute-sanitizer, with its kernels' lines
    #[command(
        after_help = "Examples:\n  warpkiln sanitize\n  warpkiln sanitize --with=--tool=racecheck test"
    )]
    Sanitize(tools::Arguments),
    /// Run a release build under Nsight Compute, with its kernels' lines
    #[command(
        after_help = "Example: warpkiln profile --with=--set=full --with=--export=report --bin app"
    )]
    Profile(tools::Arguments),
    /// List the compiler's passes, for --dump-after and --disable-pass
    #[command(
        after_help = "Example: warpkiln build --disable-pass loop-versioning --dump-after llvm"
    )]
    Passes,
    /// Check the compiler, the toolkit and the driver, or say which libcuda a program would get
    Doctor(doctor::Arguments),
    /// Run any program so that it gets the real driver
    Exec(exec::Arguments),
    /// Run cargo on a kernel crate as the GPU sees it, as in `warpkiln cargo clippy`
    #[command(
        after_help = "Example: warpkiln cargo --manifest-path kernels/Cargo.toml clippy -- --deny warnings"
    )]
    Cargo {
        /// The kernel crate's Cargo.toml
        #[arg(long, value_name = "PATH", default_value = "Cargo.toml")]
        manifest_path: PathBuf,
        /// The GPU architecture [default: WARPKILN_ARCH, or else sm_75]
        #[arg(long)]
        arch: Option<NvvmArch>,
        /// cargo's subcommand and its arguments
        #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
        command: Vec<OsString>,
    },
    /// Run a command if there is a GPU, and say "ran" or "skipped"
    GpuCheck(gpu_check::Arguments),
    /// Start the GPU for Nix's sandbox, and forget the results of earlier GPU checks
    GpuRunner(gpu_runner::Arguments),
    /// Print the completion script for a shell
    #[command(
        after_help = "Example: warpkiln completions bash > ~/.local/share/bash-completion/completions/warpkiln"
    )]
    Completions { shell: clap_complete::Shell },
    /// Build the standard library for the GPU into a folder that WARPKILN_SYSROOT can name
    #[command(after_help = "Example: warpkiln sysroot --out /opt/warpkiln-sysroot")]
    Sysroot {
        #[arg(long, value_name = "FOLDER")]
        out: PathBuf,
    },
}

pub fn main() -> ExitCode {
    run(Command::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    let env = Environment::current();
    match command {
        Command::Setup(arguments) => setup::run(env, arguments)?,
        Command::New(arguments) => new::run(&env, arguments)?,
        Command::Inspect(arguments) => inspect::run(&env, arguments)?,
        Command::Debug(arguments) => tools::run(&env, &tools::DEBUGGER, arguments)?,
        Command::Sanitize(arguments) => tools::run(&env, &tools::SANITIZER, arguments)?,
        Command::Profile(arguments) => tools::run(&env, &tools::PROFILER, arguments)?,
        Command::Passes => {
            let row = |(stage, pass): (_, &warpkiln_backend::Pass)| {
                let kind = if pass.is_optional { "optional" } else { "" };
                format!("{stage:9} {:21} {kind:9} {}\n", pass.name, pass.summary)
            };
            print_all(warpkiln_backend::passes().map(row).collect::<String>().as_bytes())?
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "warpkiln", &mut script);
            print_all(&script)?
        }
        Command::Build(arguments) => build::run(&env, arguments)?,
        Command::Doctor(arguments) => return doctor::run(&env, arguments),
        Command::Exec(arguments) => return exec::run(arguments),
        Command::Cargo { manifest_path, arch, command } => {
            let builder = CudaBuilder::new(manifest_path)
                .arch(arch.map_or_else(|| NvvmArch::from_environment(&env), Ok)?);
            return Err(builder
                .cargo_command(&command[0].to_string_lossy())?
                .args(&command[1..])
                .exec())
            .context("cannot run cargo");
        }
        Command::GpuCheck(arguments) => gpu_check::run(arguments)?,
        Command::GpuRunner(arguments) => gpu_runner::run(arguments)?,
        Command::Sysroot { out } => {
            cuda_builder::sysroot::build(&env, &Compiler::find(&env)?, &out)?
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// A reader that stops early, as `head` does, is no fault.
fn print_all(text: &[u8]) -> io::Result<()> {
    io::stdout().write_all(text).or_else(|error| {
        if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) }
    })
}
