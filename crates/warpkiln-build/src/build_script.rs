//! Running inside a build script: the outer cargo's folders, variables and change tracking.

use std::{collections::BTreeSet, env, path::PathBuf, process::Command};
use warpkiln_toolkit::{Environment, Toolkit, settings};

/// What the outer cargo tells a build script about the host build. The device build, and the build
/// scripts inside it, must not mistake these for their own.
const HOST_PREFIXES: [&str; 4] = ["CARGO_FEATURE_", "CARGO_CFG_", "CARGO_PKG_", "DEP_"];
const HOST_VARIABLES: [&str; 8] = [
    "RUSTFLAGS",
    "CARGO_ENCODED_RUSTFLAGS",
    "RUSTC_LINKER",
    "OUT_DIR",
    "CARGO_MANIFEST_LINKS",
    "CARGO_PRIMARY_PACKAGE",
    // Under `cargo clippy` these would lint the kernels in place of compiling them.
    "RUSTC_WORKSPACE_WRAPPER",
    "CLIPPY_ARGS",
];

/// `cargo run` and `cargo test` set `OUT_DIR` too, but only a build script gets `NUM_JOBS` with it.
fn out_dir(env: &Environment) -> Option<PathBuf> {
    env.get("NUM_JOBS").and(env.path("OUT_DIR"))
}

/// The outer build's target folder, so that all its build scripts and profiles share one device build.
pub fn outer_target_folder(env: &Environment) -> Option<PathBuf> {
    let out_dir = out_dir(env)?;
    // OUT_DIR is TARGET/PROFILE/build/PACKAGE/out, unless some other build system chose it.
    let build = out_dir.ancestors().nth(2).filter(|folder| folder.ends_with("build"));
    Some(build.and_then(|build| build.ancestors().nth(2)).unwrap_or(&out_dir).into())
}

pub fn forget_host_build(command: &mut Command) {
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if HOST_VARIABLES.contains(&&*text)
            || HOST_PREFIXES.iter().any(|prefix| text.starts_with(prefix))
        {
            command.env_remove(name);
        }
    }
}

/// cargo hides what a build script writes to stderr, unless it fails.
pub fn warn(env: &Environment, warnings: &str) {
    if out_dir(env).is_none() {
        return eprint!("{warnings}");
    }
    for line in warnings.split_terminator(['\n', '\r']) {
        println!("cargo::warning={}", line.strip_prefix("warning: ").unwrap_or(line));
    }
}

/// Asks cargo to run the build script again when any of the files, the variables or our settings change.
pub fn watch(
    env: &Environment,
    files: impl Iterator<Item = PathBuf>,
    variables: &BTreeSet<String>,
) {
    if out_dir(env).is_none() {
        return;
    }
    for file in files {
        // A name that a directive cannot carry becomes a missing file, which always counts as changed.
        println!("cargo::rerun-if-changed={}", file.to_string_lossy().replace(['\n', '\r'], "?"));
    }
    for name in settings::ALL
        .iter()
        .chain(&Toolkit::ROOT_VARIABLES)
        .chain(&["CARGO_TARGET_NVPTX64_NVIDIA_CUDA_RUSTFLAGS"])
        .copied()
        .chain(variables.iter().map(String::as_str))
    {
        println!("cargo::rerun-if-env-changed={name}");
    }
}
