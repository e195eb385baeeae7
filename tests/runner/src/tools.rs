//! Running under compute-sanitizer.

use crate::tests::Skip;
use anyhow::{Result, bail, ensure};
use differential_harness::TestModule;
use differential_language::faults::WILD_STORE_LINE;
use std::{env, io::ErrorKind, path::Path, process::Command};

const IN_SANITIZER: &str = "GPU_TESTS_IN_SANITIZER";
/// How a run under [`command`] ends if the tool has findings.
pub const FOUND_SOMETHING: &str = "exit status: 9:";

/// Runs `program`, under that tool of compute-sanitizer if there is one. Any finding fails it.
pub fn command(program: &Path, tool: Option<&str>) -> Command {
    let Some(tool) = tool else { return Command::new(program) };
    let mut sanitizer = Command::new("compute-sanitizer");
    // Some tests see the driver refuse a call.
    sanitizer.args(["--tool", tool, "--error-exitcode=9", "--report-api-errors=no"]);
    sanitizer.arg(program).env(IN_SANITIZER, tool);
    sanitizer
}

pub fn is_in_sanitizer() -> bool {
    env::var_os(IN_SANITIZER).is_some()
}

/// For a module with line information.
pub fn sanitizer_names_the_line(module: &TestModule) -> Result<()> {
    let mut sanitizer = Command::new("compute-sanitizer");
    sanitizer.arg(env::current_exe()?).arg("--modules").arg(&module.folder);
    let output = match sanitizer.args(["--worker", &module.name, "/wild_store"]).output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!(Skip("compute-sanitizer is not on the path"));
        }
        output => output?,
    };
    let said = String::from_utf8_lossy(&output.stdout);
    let place = format!("faults.rs:{WILD_STORE_LINE}");
    ensure!(
        said.contains("Invalid __global__ write") && said.contains(&place),
        "no {place} in: {said}"
    );
    Ok(())
}
