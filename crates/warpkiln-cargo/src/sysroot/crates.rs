//! The crates of the device sysroot, and where their sources are.
//!
//! `std` is Linux's, unmodified. So a whole host program compiles for the GPU, and the back end refuses only what a
//! kernel reaches.

use crate::{Error, Result, command::cargo_in};
use cargo_metadata::MetadataCommand;
use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};
use warpkiln_toolkit::{Compiler, IoContext, store};

#[derive(Debug)]
pub struct Crate {
    pub name: &'static str,
    pub source: Source,
    /// The features that `std` turns on, and the cfgs that its build script would set.
    pub cfgs: &'static [&'static str],
    pub externs: &'static [&'static str],
}

#[derive(Debug)]
pub enum Source {
    /// A folder of rust-src.
    Library(&'static str),
    /// A package that rust-src lacks, with its edition.
    Published(&'static str, &'static str),
}

const IN_STD: &str = "feature=\"rustc-dep-of-std\"";

/// Each comes after those that it uses.
#[rustfmt::skip]
pub const CRATES: [Crate; 13] = {
    use Source::*;
    const fn new(name: &'static str, source: Source, cfgs: &'static [&'static str], externs: &'static [&'static str]) -> Crate {
        Crate { name, source, cfgs, externs }
    }
    [
        new("core", Library("core"), &[], &[]),
        new("compiler_builtins", Library("compiler-builtins/compiler-builtins"),
            &["feature=\"compiler-builtins\"", "feature=\"mem\"", "intrinsics_enabled", "optimizations_enabled"], &[]),
        new("alloc", Library("alloc"), &[], &[]),
        new("cfg_if", Published("cfg-if", "2018"), &[], &[]),
        new("libc", Published("libc", "2021"), &[IN_STD], &["rustc_std_workspace_core=core"]),
        new("rustc_demangle", Published("rustc-demangle", "2015"), &[], &[]),
        new("hashbrown", Published("hashbrown", "2021"),
            &[IN_STD, "feature=\"nightly\"", "feature=\"alloc\"", "feature=\"rustc-internal-api\""], &["alloc"]),
        new("unwind", Library("unwind"), &[], &["libc"]),
        new("panic_abort", Library("panic_abort"), &[], &[]),
        new("std_detect", Library("std_detect"), &[], &["alloc", "libc"]),
        new("std", Library("std"), &["backtrace_in_libstd"],
            &["alloc", "cfg_if", "hashbrown", "libc", "rustc_demangle", "std_detect", "unwind"]),
        new("getopts", Published("getopts", "2021"), &[IN_STD], &["core", "std"]),
        new("test", Library("test"), &[], &["core", "getopts", "libc", "std"]),
    ]
};

/// The folder of each published package, which cargo downloads if need be. `scratch` is left for the caller to remove.
pub fn fetch(
    compiler: &Compiler,
    library: &Path,
    scratch: &Path,
) -> Result<BTreeMap<String, PathBuf>> {
    let lock = library.join("Cargo.lock");
    let lock = fs::read_to_string(&lock).cannot("read", lock)?;
    let mut manifest =
        "[package]\nname = \"std-sources\"\nedition = \"2024\"\n[workspace]\n[dependencies]\n"
            .to_owned();
    for name in CRATES.iter().filter_map(Crate::package) {
        let entry = lock.split_once(&format!("name = \"{name}\"\nversion = \""));
        let version = entry.and_then(|(_, rest)| rest.split('"').next()).unwrap_or("*");
        // Only the series, such as 0.2. The lock file has the rest.
        let version = version
            .rsplitn(if version.starts_with("0.") { 2 } else { 3 }, '.')
            .last()
            .unwrap_or(version);
        manifest += &format!("{name} = {{ version = \"{version}\", default-features = false }}\n");
    }
    store::write(&scratch.join("Cargo.toml"), manifest.as_bytes())?;
    store::write(&scratch.join("src/lib.rs"), b"")?;
    store::write(&scratch.join("Cargo.lock"), lock.as_bytes())?;
    let ask = || {
        // From the user's folder, whose settings may name a mirror or vendored sources.
        let mut cargo = cargo_in(compiler, Path::new("."));
        cargo.args(["metadata", "--format-version=1", "--manifest-path"]);
        let output =
            cargo.arg(scratch.join("Cargo.toml")).output().cannot("run", &compiler.cargo)?;
        MetadataCommand::parse(String::from_utf8_lossy(&output.stdout)).map_err(|_| {
            Error::StdSources(String::from_utf8_lossy(&output.stderr).trim_end().into())
        })
    };
    // Vendored sources have other releases than those that `std` is locked to, which serve too.
    let metadata = ask().or_else(|error| {
        _ = fs::remove_file(scratch.join("Cargo.lock"));
        ask().map_err(|_| error)
    })?;
    let folder = |package: cargo_metadata::Package| {
        (package.name.to_string(), package.manifest_path.with_file_name("").into())
    };
    Ok(metadata.packages.into_iter().map(folder).collect())
}

impl Crate {
    pub fn package(&self) -> Option<&'static str> {
        if let Source::Published(name, _) = self.source { Some(name) } else { None }
    }
}
