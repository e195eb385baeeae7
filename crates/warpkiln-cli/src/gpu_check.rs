use anyhow::{Context, Result, bail, ensure};
use std::{ffi::OsString, path::PathBuf};
use warpkiln_driver::{CallError, Driver, Search};
use warpkiln_toolkit::store;

#[derive(clap::Args)]
#[command(after_help = "Example: warpkiln gpu-check --require-gpu -- cargo test")]
pub struct Arguments {
    /// Fail, and do not skip, when there is no GPU
    #[arg(long)]
    require_gpu: bool,
    /// Also write the outcome to this file
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, last = true)]
    command: Vec<OsString>,
}

/// Only having no GPU is a skip. A driver that is there and broken is a failure.
pub fn run(arguments: Arguments) -> Result<()> {
    let skip = |reason: String| match arguments.require_gpu {
        true => bail!("a GPU is required, but {reason}"),
        false => Ok(format!("skipped: {}", reason.lines().next().unwrap_or_default())),
    };
    let outcome = match Driver::load(&Search::current()) {
        Err(error) if error.is_no_gpu() => skip(error.to_string())?,
        Err(error) => return Err(error.into()),
        Ok(driver) => match driver.gpus() {
            Err(error @ CallError::NoDevice(_)) => skip(error.to_string())?,
            gpus => {
                let (gpu, program) = (gpus?.remove(0).name, &arguments.command[0]);
                let status = crate::exec::with_driver(&driver, program)?
                    .args(&arguments.command[1..])
                    // So that `Device::auto` cannot pass the check on the CPU.
                    .env("WARPKILN_DEVICE", "gpu")
                    .status();
                let status =
                    status.with_context(|| format!("cannot run `{}`", program.display()))?;
                ensure!(status.success(), "`{}` failed on {gpu}, with {status}", program.display());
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
