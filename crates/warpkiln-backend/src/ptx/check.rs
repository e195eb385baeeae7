//! The last check of all: libnvvm can succeed and give PTX that no driver would load.

use crate::{
    job::{Error, Job},
    nvptx::symbol::DRIVER_FUNCTIONS,
    tools::ptxas::{Fault, faults_in, report},
};
use warpkiln_ptx::Ptx;

pub fn loadable(job: &Job, ptx: &Ptx) -> Result<(), Error> {
    let quote = |Fault { line, message }| {
        format!(
            "{message}, in `{}`",
            ptx.to_string().lines().nth(line - 1).unwrap_or_default().trim()
        )
    };
    let mut faults: Vec<_> =
        faults_in(job, &job.ptx(), job.options.arch)?.into_iter().map(quote).collect();
    let undefined = ptx.externals.iter().filter(|name| !DRIVER_FUNCTIONS.contains(name));
    faults.extend(undefined.map(|name| format!("`{name}` is called but not defined")));
    if faults.is_empty() {
        // Validation has seen only the Rust, and only assembling adds up each kernel's shared memory.
        if job.cpp.is_some() && !job.options.variables {
            report(job, &job.ptx(), &[], job.options.arch)?;
        }
        return Ok(());
    }
    Err(Error::InvalidPtx { log: faults.join("\n"), kept: job.ptx() })
}
