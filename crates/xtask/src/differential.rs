//! Builds the test modules. Each function returns its folder of them.

use crate::{toolchains::Toolchain, workspace::Workspace};
use anyhow::Result;
use std::path::{Path, PathBuf};
use xshell::cmd;

/// Each suite with the default settings, and the smaller ones with checks on, for a debugger, and with libnvvm's newer compiler.
const QUICK_MODULES: [&str; 12] = [
    "operations.default",
    "library.default",
    "language.default",
    "language.dev",
    "language.debug",
    "language.modern",
    "programs.default",
    "sources.default",
    "sources.dev",
    "sources.modern",
    "chains.default",
    "legacy.default",
];
/// All but the corpus, each built in all its ways.
const SUITES: [&str; 7] =
    ["operations.", "library.", "language.", "programs.", "sources.", "chains.", "legacy."];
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

/// ptxas only parses them, since the GPU's driver assembles them anyway.
pub fn build_quick(workspace: &Workspace) -> Result<PathBuf> {
    build(workspace, "quick-test-modules", &[&["--no-assemble"][..], &QUICK_MODULES].concat())
}

pub fn build_suites(workspace: &Workspace, assemble: bool) -> Result<PathBuf> {
    let flags: &[&str] = if assemble { &[] } else { &["--no-assemble"] };
    build(workspace, "test-modules", &[flags, &SUITES].concat())
}

pub fn build_corpus(workspace: &Workspace) -> Result<PathBuf> {
    build(workspace, "corpus-modules", &["corpus-"])
}

pub fn build_further(workspace: &Workspace) -> Result<PathBuf> {
    const FOLDER: &str = "further-test-modules";
    // Before the environment names another compiler.
    let tool = workspace.build_module_tool()?;
    for Toolchain { name, variables, needs_cubins } in Toolchain::others(workspace)? {
        let _set: Vec<_> =
            variables.iter().map(|(name, value)| workspace.shell.push_env(name, value)).collect();
        let prefix = format!("--prefix={name}+");
        let flags: &[&str] = if needs_cubins { &[&prefix] } else { &[&prefix, "--no-assemble"] };
        run(workspace, &tool, FOLDER, &[flags, &FOR_OTHER_TOOLCHAINS].concat())?;
    }
    run(workspace, &tool, FOLDER, &[&["--no-assemble"][..], &FURTHER_VARIANTS].concat())
}

fn build(workspace: &Workspace, folder: &str, arguments: &[&str]) -> Result<PathBuf> {
    run(workspace, &workspace.build_module_tool()?, folder, arguments)
}

fn run(workspace: &Workspace, tool: &Path, folder: &str, arguments: &[&str]) -> Result<PathBuf> {
    let out = workspace.target.join(folder);
    cmd!(workspace.shell, "{tool} build --out {out} {arguments...}").run()?;
    Ok(out)
}
