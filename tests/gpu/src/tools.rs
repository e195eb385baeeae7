//! NVIDIA's tools find the Rust source, in a module with line information.

use anyhow::{Result, ensure};
use gpu_test_kernels::faults::WILD_STORE_LINE;
use std::{env, io::ErrorKind, process::Command};
use test_harness::TestModule;

/// Returns why it was skipped, if it was.
pub fn sanitizer_names_the_line(module: &TestModule) -> Result<Option<&'static str>> {
    let mut sanitizer = Command::new("compute-sanitizer");
    sanitizer.arg(env::current_exe()?).arg("--modules").arg(&module.folder);
    let output = match sanitizer.args(["--worker", &module.name, "/wild_store"]).output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Ok(Some("compute-sanitizer is not on the path"));
        }
        output => output?,
    };
    let said = String::from_utf8_lossy(&output.stdout);
    let place = format!("faults.rs:{WILD_STORE_LINE}");
    ensure!(
        said.contains("Invalid __global__ write") && said.contains(&place),
        "no {place} in: {said}"
    );
    Ok(None)
}
