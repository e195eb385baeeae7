//! The `warpkiln` program.

mod build;
mod setup;

use clap::Parser;
use std::{path::PathBuf, process::ExitCode};
use warpkiln_toolkit::{Compiler, Environment};

/// Compiles ordinary Rust to NVIDIA GPU kernels.
#[derive(Parser)]
#[command(name = "warpkiln", version)]
enum Command {
    /// Install what is missing (NVIDIA's compiler, rust-src) into your cache, without root
    Setup(setup::Arguments),
    /// Compile a kernel crate to PTX
    Build(build::Arguments),
    /// Build core and alloc for the GPU into a folder that WARPKILN_SYSROOT can name
    Sysroot {
        #[arg(long, value_name = "FOLDER")]
        out: PathBuf,
    },
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command) -> anyhow::Result<()> {
    let env = Environment::current();
    match command {
        Command::Setup(arguments) => setup::run(env, arguments),
        Command::Build(arguments) => build::run(&env, arguments),
        Command::Sysroot { out } => {
            Ok(cuda_builder::sysroot::build(&env, &Compiler::find(&env)?, &out)?)
        }
    }
}
