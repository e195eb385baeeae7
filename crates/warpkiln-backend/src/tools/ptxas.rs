//! ptxas as a checker and a measurer of PTX. Given a virtual architecture it only parses, which is quick.

use crate::job::{Error, Job};
use std::{path::Path, process::Command};
use warpkiln_toolkit::{IoContext, NvvmArch};

pub struct Fault {
    /// Counted from 1.
    pub line: usize,
    pub message: String,
}

pub fn faults_in(job: &Job, ptx: &Path, arch: NvvmArch) -> Result<Vec<Fault>, Error> {
    // By its bare name, which ptxas repeats before each line number.
    let (folder, name) = ptx.parent().zip(ptx.file_name()).expect("a file in the job's folder");
    let mut ptxas = Command::new(&job.ptxas);
    ptxas
        .current_dir(folder)
        .arg(format!("--gpu-name={arch}"))
        .args(["--output-file", "/dev/null"]);
    let output = ptxas.arg(name).output().cannot("run", &job.ptxas)?;
    let log = String::from_utf8_lossy(&output.stderr);
    let faults: Vec<_> = log.lines().filter_map(parse).collect();
    if faults.is_empty() && !output.status.success() {
        return Err(Error::InvalidPtx { log: format!("{log}{}", output.status), kept: ptx.into() });
    }
    Ok(faults)
}

/// What ptxas says while it makes machine code of these kernels.
pub fn report(job: &Job, ptx: &Path, kernels: &[&str], arch: NvvmArch) -> Result<String, Error> {
    let mut ptxas = Command::new(&job.ptxas);
    ptxas.args(["--verbose", "--output-file", "/dev/null", "--gpu-name", &arch.sm_name()]);
    ptxas.args(kernels.iter().map(|kernel| format!("--entry={kernel}")));
    let output = ptxas.arg(ptx).output().cannot("run", &job.ptxas)?;
    let log = String::from_utf8_lossy(&output.stderr).into_owned();
    match output.status.success() {
        true => Ok(log),
        false => {
            Err(Error::InvalidPtx { log: format!("{log}{}", output.status), kept: ptx.into() })
        }
    }
}

fn parse(line: &str) -> Option<Fault> {
    let (number, rest) = line.split_once(", line ")?.1.split_once("; ")?;
    let (level, message) = rest.split_once(": ")?;
    let fault = Fault { line: number.parse().ok()?, message: message.into() };
    matches!(level.trim(), "error" | "fatal").then_some(fault)
}
