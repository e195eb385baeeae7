//! `warpkiln doctor`.

mod driver;
mod loader;
mod report;
mod toolchain;
mod trial_kernel;

use anyhow::Result;
use report::Report;
use std::{ffi::OsString, process::ExitCode};
use warpkiln_driver::Driver;
use warpkiln_toolkit::Environment;

#[derive(clap::Args)]
#[command(
    after_help = "Exits with 1 if it finds a fault.\n\nExamples:\n  warpkiln doctor\n  warpkiln doctor ./saxpy"
)]
pub struct Arguments {
    /// Only say which libcuda this program would get, and why. It is not run
    program: Option<OsString>,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    /// Count having no GPU as a fault
    #[arg(long)]
    require_gpu: bool,
}

pub fn run(env: &Environment, arguments: Arguments) -> Result<ExitCode> {
    let mut report = Report::new(arguments.require_gpu);
    if let Some(program) = &arguments.program {
        loader::check_program(&mut report, program)?;
    } else {
        let toolkit = toolchain::check(&mut report, env);
        loader::check_any_program(&mut report);
        if let Some((driver, gpu)) =
            driver::check(&mut report, env, Driver::get(), toolkit.as_ref())
        {
            trial_kernel::check(&mut report, driver, &gpu, toolkit.as_ref());
        }
    }
    println!(
        "{}",
        if arguments.json { serde_json::to_string_pretty(&report)? } else { report.to_string() }
    );
    Ok(if report.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
