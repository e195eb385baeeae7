//! Builds a project with what one of NVIDIA's tools needs to know of its source, and runs it under that tool.

use anyhow::{Context, Result, anyhow};
use std::{env, os::unix::process::CommandExt, path::PathBuf, process::Command};
use warpkiln_toolkit::{Compiler, Environment, Toolkit, settings};

#[derive(clap::Args)]
pub struct Arguments {
    /// An argument for the tool itself. It can be repeated
    #[arg(long, short, value_name = "ARGUMENT", allow_hyphen_values = true)]
    with: Vec<String>,
    /// As for `cargo run`, such as `--bin NAME -- ARGUMENTS`. Start with `test` to run the tests
    #[arg(value_name = "CARGO_ARGS", trailing_var_arg = true, allow_hyphen_values = true)]
    cargo: Vec<String>,
}

impl Arguments {
    /// The tool's and cargo's. clap takes all that follows cargo's first argument for cargo's too.
    fn separated(self) -> (Vec<String>, Vec<String>) {
        let (mut with, mut cargo, mut rest) = (self.with, Vec::new(), self.cargo.into_iter());
        while let Some(argument) = rest.next() {
            match argument.split_once('=') {
                Some(("--with" | "-w", value)) => with.push(value.into()),
                None if argument == "--with" || argument == "-w" => with.extend(rest.next()),
                None if argument == "--" => {
                    cargo.extend([argument].into_iter().chain(rest.by_ref()))
                }
                _ => cargo.push(argument),
            }
        }
        (with, cargo)
    }
}

pub struct Tool {
    program: &'static str,
    /// In conda-forge, and in nixpkgs' `cudaPackages`.
    packages: [&'static str; 2],
    /// For [`settings::DEBUG`].
    information: &'static str,
    /// Whether it is the optimised program that matters.
    is_for_release: bool,
    /// Before the user's arguments, but for an option that the user gives too.
    defaults: &'static [&'static str],
    /// Between those and the program.
    last: &'static [&'static str],
}

pub const DEBUGGER: Tool = Tool {
    program: "cuda-gdb",
    packages: ["cuda-gdb", "cuda_gdb"],
    information: "full",
    is_for_release: false,
    defaults: &[
        "--quiet",
        // A kernel has no address until the program has loaded its module.
        "--init-eval-command=set breakpoint pending on",
        // It would stop at the failed assertion that comes next, but in a very large module that crashes it.
        "--init-eval-command=break cuda_std::runtime::panic::finish",
        "--init-eval-command=skip -rfunction ^(core|alloc|std|cuda_std)::",
    ],
    last: &["--args"],
};

pub const SANITIZER: Tool = Tool {
    program: "compute-sanitizer",
    packages: ["cuda-sanitizer-api", "cuda_sanitizer_api"],
    information: "lines",
    is_for_release: false,
    // The program gets each refusal of the driver's as a `Result`, and some are expected.
    defaults: &["--error-exitcode=1", "--report-api-errors=no"],
    last: &[],
};

pub const PROFILER: Tool = Tool {
    program: "ncu",
    packages: ["nsight-compute", "nsight_compute"],
    information: "lines",
    is_for_release: true,
    defaults: &["--import-source=yes"],
    last: &[],
};

/// Becomes cargo, which finds the program and starts the tool as its runner.
pub fn run(env: &Environment, tool: &Tool, arguments: Arguments) -> Result<()> {
    let (with, arguments) = arguments.separated();
    let option = |argument: &str| argument.split('=').next().unwrap_or_default().to_owned();
    let is_overridden = |default: &str| {
        !default.contains("eval-command") && with.iter().any(|own| option(own) == option(default))
    };
    let text = |path: PathBuf| {
        path.into_os_string()
            .into_string()
            .map_err(|path| anyhow!("cargo cannot run {path:?}, whose path is not UTF-8"))
    };
    // Through `exec`, so that the tool finds the driver too.
    let mut runner =
        vec![text(env::current_exe()?)?, "exec".into(), "--".into(), text(tool.find(env)?)?];
    runner.extend(tool.defaults.iter().filter(|own| !is_overridden(own)).map(|&own| own.into()));
    runner.extend(with.iter().cloned().chain(tool.last.iter().map(|&own| own.into())));

    let (subcommand, arguments) = match arguments.split_first() {
        Some((first, rest)) if ["run", "test", "bench"].contains(&&**first) => (&**first, rest),
        _ => ("run", &arguments[..]),
    };
    let mut of_cargo = arguments.iter().take_while(|own| *own != "--");
    let has_profile = subcommand == "bench"
        || of_cargo.any(|own| ["-r", "--release", "--profile"].contains(&&*option(own)));
    let host = Compiler::of_host(env)?;
    let mut cargo = Command::new(&host.cargo);
    cargo.arg(subcommand).arg(format!(
        "--config=target.{}.runner={}",
        host.triple(),
        serde_json::json!(runner)
    ));
    cargo.args((tool.is_for_release && !has_profile).then_some("--release")).args(arguments);
    // On the CPU executor there would be nothing for the tool to see.
    cargo
        .env(settings::DEBUG, tool.information)
        .env("WARPKILN_DEVICE", env.get("WARPKILN_DEVICE").unwrap_or("gpu".as_ref()));
    Err(cargo.exec()).context("cannot run cargo")
}

impl Tool {
    fn find(&self, env: &Environment) -> Result<PathBuf> {
        let Self { program, packages: [conda, nix], .. } = self;
        Toolkit::find_program(env, program).with_context(|| {
            format!(
                "`{program}` is not on the path, or in any CUDA toolkit that was found\n\
                 help: it comes with NVIDIA's toolkit; or get it alone, with `pixi global install {conda}` or `conda install -c conda-forge {conda}`\n\
                 help: under Nix, add `kiln.cudaPackages.{nix}` to the `packages` of your `devShell`"
            )
        })
    }
}
