use std::{io, path::PathBuf};
use warpkiln_toolkit::settings;

/// Why cargo or rustc could not work for the GPU.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cargo cannot read {manifest}:\n{log}")]
    BadManifest { manifest: PathBuf, log: String },

    #[error(
        "{0} is a workspace, not a kernel crate\nhelp: name the Cargo.toml of the member that has the kernels"
    )]
    NotAPackage(PathBuf),

    #[error("`{0}` has no library for kernels to be in\nhelp: put them in src/lib.rs")]
    NoLibrary(String),

    #[error(
        "{0} is not valid UTF-8, as cargo needs a path to be\nhelp: rename the folder, or use another"
    )]
    NotUnicode(PathBuf),

    #[error("`{argument}` cannot be passed on to cargo, since Warpkiln sets it\nhelp: {help}")]
    ReservedArgument { argument: &'static str, help: &'static str },

    #[error(
        "cannot write to the target folder {path}: {cause}\n\
         help: set CARGO_TARGET_DIR to a folder that you can write to, on a disk with free space"
    )]
    TargetFolder { path: PathBuf, cause: io::Error },

    /// `setting` is the variable that moves `folder`. A linker also writes to `temporary`.
    #[error(
        "the build ran out of disk space in {folder}{}\n\
         help: free some space there, or set {setting} to a folder on another disk",
        temporary.as_ref().map(|folder| format!(", or in {} (TMPDIR)", folder.display())).unwrap_or_default()
    )]
    DiskFull { folder: PathBuf, setting: &'static str, temporary: Option<PathBuf> },

    #[error(
        "{0} was killed, as happens when memory runs out\n\
         help: build again; if it recurs, free some memory or lower CARGO_BUILD_JOBS"
    )]
    Killed(&'static str),

    #[error(
        "cannot build `{name}` for the GPU from {library}:\n{log}\nhelp: if that rust-src was changed or damaged, remove it and run `warpkiln setup`"
    )]
    Sysroot { name: &'static str, library: PathBuf, log: String },

    #[error(
        "{setting} names {0}, which is not a device sysroot for this compiler and this Warpkiln\n\
         help: unset {setting}, or make one with `warpkiln sysroot --out FOLDER`",
        setting = settings::SYSROOT
    )]
    WrongSysroot(PathBuf),

    #[error(
        "cannot get the crates that `std` is built from, and rust-src lacks:\n{0}\n\
         help: run `warpkiln setup` once where cargo can reach its registry"
    )]
    StdSources(String),

    #[error(transparent)]
    Toolkit(#[from] warpkiln_toolkit::Error),
}
