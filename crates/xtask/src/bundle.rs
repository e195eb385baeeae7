//! The GPU tests and the examples, in a folder that can be copied to a machine without Rust.

use crate::{cmake, workspace::Workspace};
use anyhow::{Context, Result};
use cargo_metadata::Message;
use flate2::{Compression, write::GzEncoder};
use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};
use warpkiln_toolkit::store;
use xshell::cmd;

/// Files that only the building machine reads.
const LEFT_BEHIND: [&str; 2] = ["ll", "assembled"];
const COMPRESSED: [&str; 2] = ["ptx", "cubin"];

/// Takes folders of modules, and returns the path of the bundle's `run`.
pub fn write(workspace: &Workspace, modules: &[PathBuf]) -> Result<PathBuf> {
    let (programs, folder) = (workspace.build_programs()?, workspace.empty_folder("gpu-bundle")?);
    let mut files = vec![(programs.join("test-runner"), folder.join("run"))];
    files.extend(
        workspace
            .examples()
            .iter()
            .map(|name| (programs.join(name), folder.join("examples").join(name))),
    );
    files.push((cmake::build(workspace)?, folder.join("examples").join(cmake::NAME)));
    // The runner starts each as it does an example.
    for (name, target) in [("algorithms", "--lib"), ("closures", "--test=launches")] {
        files.push((
            tests_of(workspace, name, target)?,
            folder.join(format!("examples/tests-of-{name}")),
        ));
    }
    for file in modules.iter().flat_map(|modules| store::entries_named(modules, "")) {
        if !has_any(&file, LEFT_BEHIND) {
            let name = file.file_name().context("a file has a name")?.to_owned();
            files.push((file, folder.join("modules").join(name)));
        }
    }

    let mut bytes = 0;
    for (from, to) in files {
        fs::create_dir_all(to.with_file_name(""))?;
        bytes += copy(&from, &to).with_context(|| format!("cannot copy {}", from.display()))?;
    }
    let mib = bytes.div_ceil(1 << 20);
    println!(
        "{}: {mib} MiB; copy it to a machine with a GPU and start its `run`",
        folder.display()
    );
    Ok(folder.join("run"))
}

fn tests_of(
    Workspace { shell, cargo, .. }: &Workspace,
    name: &str,
    target: &str,
) -> Result<PathBuf> {
    let arguments =
        ["--package", &format!("test-{name}"), target, "--message-format=json-render-diagnostics"];
    let output = cmd!(shell, "{cargo} test --release --no-run {arguments...}").quiet().read()?;
    let program = |message| match message {
        Ok(Message::CompilerArtifact(artifact)) => artifact.executable,
        _ => None,
    };
    let found = Message::parse_stream(output.as_bytes()).find_map(program);
    Ok(found.with_context(|| format!("cargo built no program for the tests of {name}"))?.into())
}

fn has_any(file: &Path, extensions: [&str; 2]) -> bool {
    file.extension().is_some_and(|own| extensions.iter().any(|extension| own == *extension))
}

/// Returns the size of the copy.
fn copy(from: &Path, to: &Path) -> io::Result<u64> {
    if !has_any(from, COMPRESSED) {
        return fs::copy(from, to);
    }
    let mut encoder =
        GzEncoder::new(File::create(to.with_added_extension("gz"))?, Compression::new(3));
    io::copy(&mut File::open(from)?, &mut encoder)?;
    Ok(encoder.finish()?.metadata()?.len())
}
