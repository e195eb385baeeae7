//! The GPU tests and the examples, in a folder that can be copied to a machine without Rust.

use crate::workspace::Workspace;
use anyhow::{Context, Result, ensure};
use std::{fs, path::PathBuf};

const LARGEST_MIB: u64 = 40;

/// Returns the path of the bundle's `run`.
pub fn write(workspace: &Workspace) -> Result<PathBuf> {
    let (programs, folder) = (workspace.build_programs()?, workspace.target.join("gpu-bundle"));
    if folder.exists() {
        fs::remove_dir_all(&folder)
            .with_context(|| format!("cannot clear {}", folder.display()))?;
    }
    fs::create_dir_all(folder.join("examples"))?;
    let examples = workspace.examples().into_iter().map(|name| (format!("examples/{name}"), name));
    let mut bytes = 0;
    for (to, from) in examples.chain([("run".into(), "gpu-tests".into())]) {
        bytes += fs::copy(programs.join(&from), folder.join(to))
            .with_context(|| format!("cannot copy {from}"))?;
    }
    let mib = bytes.div_ceil(1 << 20);
    ensure!(mib < LARGEST_MIB, "the bundle is {mib} MiB, and must stay under {LARGEST_MIB}");
    println!(
        "{}: {mib} MiB; copy it to a machine with a GPU and start its `run`",
        folder.display()
    );
    Ok(folder.join("run"))
}
