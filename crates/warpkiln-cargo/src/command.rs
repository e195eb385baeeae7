//! Starts cargo, apart from any build that is running this program.

use crate::{Error, Result, build_script};
use std::{
    env,
    path::{self, Path, PathBuf},
    process::{Command, Stdio},
};
use warpkiln_toolkit::Compiler;

/// cargo reads these relative to its working folder, which is not the user's.
pub const FOLDER_VARIABLES: [&str; 3] =
    ["CARGO_HOME", "CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"];
const PROGRAM_VARIABLES: [&str; 2] = ["RUSTC_WRAPPER", "CARGO_BUILD_RUSTC_WRAPPER"];

/// cargo takes no other path.
pub fn unicode(path: &Path) -> Result<&Path> {
    path.to_str().map(Path::new).ok_or_else(|| Error::NotUnicode(path.into()))
}

pub fn cargo_in(compiler: &Compiler, folder: &Path) -> Command {
    let mut cargo = Command::new(&compiler.cargo);
    build_script::forget_host_build(&mut cargo);
    cargo.env("RUSTC", &compiler.rustc).stdin(Stdio::null());
    cargo.current_dir(folder);
    if compiler.host.is_some() {
        // cargo looks on the path for clippy, and in its own home first unless that is on the path.
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = [compiler.sysroot.join("bin")].into_iter().chain(env::split_paths(&path));
        cargo
            .env("PATH", env::join_paths(folders).unwrap_or(path.clone()))
            .env("CARGO", &compiler.cargo);
    }
    for name in FOLDER_VARIABLES.into_iter().chain(PROGRAM_VARIABLES) {
        let value = PathBuf::from(env::var_os(name).unwrap_or_default());
        let is_on_path = PROGRAM_VARIABLES.contains(&name) && value.components().count() == 1;
        if !is_on_path && let Ok(absolute) = path::absolute(value) {
            cargo.env(name, absolute);
        }
    }
    cargo
}
