//! The flags that every device crate is compiled with, and how they meet the user's own.

use crate::{
    Result,
    sysroot::{AS_LINUX, CODEGEN_FLAGS, STAND_IN_PROCESSOR},
};
use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};
use warpkiln_toolkit::{NvvmArch, store};

pub const TARGET_FLAGS_VARIABLE: &str = "CARGO_TARGET_NVPTX64_NVIDIA_CUDA_RUSTFLAGS";

pub struct Rustflags {
    common: Vec<String>,
    /// They say what the architecture is.
    pub for_arch: Vec<String>,
}

impl Rustflags {
    pub fn new(sysroot: &Path, target_folder: &Path, arch: NvvmArch) -> Result<Self> {
        let mut flags: Vec<_> = CODEGEN_FLAGS.map(String::from).into();
        flags.extend([
            format!("--sysroot={}", sysroot.display()),
            format!("-Clinker={}", dummy_linker(target_folder)?.display()),
            // `std` names the C library, which rustc cannot pass to that kind of linker.
            "-Zlink-native-libraries=no".into(),
            // The back end replaces some small functions, such as the `half` crate's conversions, by their names.
            "-Zinline-mir-hint-threshold=40".into(),
            "-Zunstable-options".into(),
            "--check-cfg=cfg(target_feature, values(any()))".into(),
        ]);
        let features = arch.features().map(|feature| format!("--cfg=target_feature=\"{feature}\""));
        let for_arch = features.chain(["-Aexplicit_builtin_cfgs_in_flags".into()]).collect();
        Ok(Self { common: flags, for_arch })
    }

    /// Has every crate describe its types and variables.
    pub fn describe_variables(&mut self) {
        self.common.push("-Cdebuginfo=2".into());
    }

    pub fn give_to(
        &self,
        cargo: &mut Command,
        subcommand: &str,
        with_arch: bool,
        is_as_linux: bool,
    ) {
        // Rust-CUDA's projects import `GpuFloat` for methods that need no trait here. A build must survive any
        // `#![deny]` of that, and filters the warnings out.
        let flags: Vec<_> = (self.common.iter().chain(self.for_arch.iter().filter(|_| with_arch)))
            .map(String::as_str)
            .chain(AS_LINUX.into_iter().chain([STAND_IN_PROCESSOR]).filter(|_| is_as_linux))
            .chain((subcommand == "rustc").then_some("--force-warn=unused_imports"))
            .collect();
        // A table of our own, since cargo cannot merge our list with a user's string. It puts the
        // target's table first and then the `cfg` tables by name, so ours come last and win.
        // JSON strings are TOML too.
        let table = "target.'cfg(target_vendor=\"nvidia\")'";
        cargo.arg("--config").arg(format!("{table}.rustflags={}", serde_json::json!(flags)));

        // To learn the `cfg`s cargo first probes rustc without those tables, and if the target has no
        // flags by then it uses the host's `build.rustflags`.
        let mut never_empty = env::var_os(TARGET_FLAGS_VARIABLE).unwrap_or_default();
        never_empty.push(" -Cpanic=abort");
        cargo.env(TARGET_FLAGS_VARIABLE, never_empty);
    }
}

/// Gives one package further flags.
pub fn give_to_package(cargo: &mut Command, profile: &str, package: &str, flags: &[String]) {
    let setting =
        format!("profile.{profile}.package.{package}.rustflags={}", serde_json::json!(flags));
    cargo.args(["-Zprofile-rustflags", "--config", &setting]);
}

/// cargo builds a dependency as every crate type that it lists, and kernel libraries list `cdylib`.
/// Nothing reads that file, so this "linker" only creates it.
fn dummy_linker(folder: &Path) -> Result<PathBuf> {
    let script =
        "#!/bin/sh\nwhile [ $# -gt 1 ]; do [ \"$1\" = -o ] && : > \"$2\"; shift; done\nexit 0\n";
    // rustc picks the arguments by the linker's name.
    let path = folder.join("llvm-bitcode-linker");
    store::write_executable(&path, script.as_bytes())?;
    Ok(path)
}
