//! Builds the test modules, and runs them on the CPU.

use crate::{
    toolchains::Toolchain,
    workspace::{Workspace, run},
};
use anyhow::Result;
use std::{
    path::{Path, PathBuf},
    process::Command,
};

/// What each other toolchain builds: every suite, and the quicker ones in more ways.
const FOR_OTHER_TOOLCHAINS: [&str; 5] =
    [".default", "language.modern", "operations.modern", "sources.dev", "sources.modern"];
/// The same corpus again, which ptxas would take many minutes over.
const FURTHER_VARIANTS: [&str; 6] = [
    "corpus-crypto.dev",
    "corpus-data.dev",
    "corpus-numerics.dev",
    "corpus-crypto.modern",
    "corpus-data.modern",
    "corpus-numerics.modern",
];

/// `test-modules SUBCOMMAND`, once it is built.
pub fn tool(workspace: &Workspace, subcommand: &str) -> Result<Command> {
    run(workspace.cargo("build").args(["--package", "test-modules"]))?;
    let mut tool = workspace.program(workspace.target.join("debug/test-modules"));
    tool.arg(subcommand);
    Ok(tool)
}

/// Returns the folders of modules.
pub fn build(workspace: &Workspace, all: bool) -> Result<Vec<PathBuf>> {
    let (usual, further) =
        (workspace.target.join("test-modules"), workspace.target.join("further-test-modules"));
    let build = |out: &Path| -> Result<Command> {
        let mut tool = tool(workspace, "build")?;
        tool.arg("--out").arg(out);
        Ok(tool)
    };
    run(&mut build(&usual)?)?;
    if !all {
        return Ok(vec![usual]);
    }
    run(build(&further)?.arg("--no-assemble").args(FURTHER_VARIANTS))?;
    for toolchain in Toolchain::others(workspace)? {
        let mut build = build(&further)?;
        build.arg(format!("--prefix={}+", toolchain.name)).args(FOR_OTHER_TOOLCHAINS);
        run(build
            .args((!toolchain.needs_cubins).then_some("--no-assemble"))
            .envs(toolchain.variables))?;
    }
    Ok(vec![usual, further])
}

pub fn run_on_cpu(workspace: &Workspace, modules: &Path) -> Result<Command> {
    let mut runner = workspace.program(workspace.build_runner()?);
    runner.args(["--cpu", "--modules"]).arg(modules);
    Ok(runner)
}
