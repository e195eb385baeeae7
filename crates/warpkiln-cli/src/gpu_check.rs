use anyhow::{Context, Result, bail, ensure};
use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};
use warpkiln_driver::{CallError, Driver, Search, witness};
use warpkiln_toolkit::store;

/// With either of these files the machine is meant to have a GPU, so finding none is a fault.
const SIGNS: [(&str, &str); 2] = [
    ("/etc/warpkiln-gpu-runner", "this machine is set up as a GPU runner"),
    ("/dev/nvidiactl", "NVIDIA's kernel module is loaded"),
];

#[derive(clap::Args)]
#[command(after_help = "Example: warpkiln gpu-check --require-gpu -- cargo test")]
pub struct Arguments {
    /// Fail, and do not skip, when there is no GPU
    #[arg(long)]
    require_gpu: bool,
    /// Fail unless the command launches a kernel on the GPU through the `warpkiln` crate
    #[arg(long)]
    require_launch: bool,
    /// Also write the outcome to this file
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, last = true)]
    command: Vec<OsString>,
}

/// Only a machine with no sign of a GPU skips. A driver that is there and broken is a failure.
pub fn run(arguments: Arguments) -> Result<()> {
    let skip = |reason: String| match SIGNS.iter().find(|(file, _)| Path::new(file).exists()) {
        _ if arguments.require_gpu => bail!("a GPU is required, but {reason}"),
        Some((file, meaning)) => bail!("a GPU is required, since {meaning} ({file}), but {reason}"),
        None => Ok(format!("skipped: {}", reason.lines().next().unwrap_or_default())),
    };
    let outcome = match Driver::load(&Search::current()) {
        Err(error) if error.is_no_gpu() => skip(error.to_string())?,
        Err(error) => return Err(error.into()),
        Ok(driver) => match driver.gpus() {
            Err(error @ CallError::NoDevice(_)) => skip(error.to_string())?,
            gpus => {
                let gpu = gpus?.remove(0).name;
                run_on(&gpu, &driver, &arguments)?;
                format!("ran on {gpu}")
            }
        },
    };
    println!("{outcome}");
    if let Some(path) = &arguments.record {
        store::write(path, format!("{outcome}\n").as_bytes())?;
    }
    Ok(())
}

fn run_on(gpu: &str, driver: &Driver, arguments: &Arguments) -> Result<()> {
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    let (program, launched) = (&arguments.command[0], scratch.path().join("launched"));
    let status = crate::exec::with_driver(driver, program)?
        .args(&arguments.command[1..])
        // So that `Device::auto` cannot pass the check on the CPU.
        .env("WARPKILN_DEVICE", "gpu")
        .env(witness::SETTING, &launched)
        .status();
    let program = program.display();
    let status = status.with_context(|| format!("cannot run `{program}`"))?;
    ensure!(status.success(), "`{program}` failed on {gpu}, with {status}");
    ensure!(
        launched.exists() || !arguments.require_launch,
        "`{program}` succeeded, but launched no kernel on {gpu}\n\
         help: have at least one test launch a kernel on `Device::auto()`, and check that it is not ignored or filtered out"
    );
    Ok(())
}
