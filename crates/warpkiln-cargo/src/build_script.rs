//! Running inside a build script: the outer cargo's folders and variables.

use std::{env, path::PathBuf, process::Command};
use warpkiln_toolkit::Environment;

/// What the outer cargo tells a build script about the host build. The device build, and the build
/// scripts inside it, must not mistake these for their own.
const HOST_PREFIXES: [&str; 4] = ["CARGO_FEATURE_", "CARGO_CFG_", "CARGO_PKG_", "DEP_"];
const HOST_VARIABLES: [&str; 11] = [
    "RUSTFLAGS",
    "CARGO_ENCODED_RUSTFLAGS",
    "RUSTC_LINKER",
    "OUT_DIR",
    "CARGO_MANIFEST_LINKS",
    "CARGO_PRIMARY_PACKAGE",
    "CARGO_CRATE_NAME",
    "CARGO_BIN_NAME",
    "CARGO_TARGET_TMPDIR",
    // Under `cargo clippy` these would lint the kernels in place of compiling them.
    "RUSTC_WORKSPACE_WRAPPER",
    "CLIPPY_ARGS",
];

/// `cargo run` and `cargo test` set `OUT_DIR` too, but only a build script gets `NUM_JOBS` with it.
pub fn out_dir(env: &Environment) -> Option<PathBuf> {
    env.get("NUM_JOBS").and(env.path("OUT_DIR"))
}

/// OUT_DIR is two folders below PROFILE/build, or three in cargo's newer layout, unless another build system chose it.
pub fn profile_folder(env: &Environment) -> Option<PathBuf> {
    let out_dir = out_dir(env)?;
    Some(
        out_dir
            .ancestors()
            .skip(2)
            .take(2)
            .find(|folder| folder.ends_with("build"))?
            .parent()?
            .into(),
    )
}

/// The outer build's target folder, so that all its build scripts and profiles share one device build.
pub fn outer_target_folder(env: &Environment) -> Option<PathBuf> {
    profile_folder(env).and_then(|folder| Some(folder.parent()?.into())).or(out_dir(env))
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
