//! The last check of all: libnvvm can succeed and give PTX that no driver would load.

use crate::{
    job::{Error, Job},
    nvptx::symbol::DRIVER_FUNCTIONS,
    tools::ptxas::{Fault, faults_in},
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
        return Ok(());
    }
    Err(Error::InvalidPtx { log: faults.join("\n"), kept: job.ptx() })
}
