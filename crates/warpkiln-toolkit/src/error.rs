use crate::{CudaRelease, NvvmArch, pins::PINS, settings};
use std::{
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, and on a `help:` line what to do about it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(
        "no CUDA {}toolkit was found{}\nhelp: run `warpkiln setup{}`, or set {} to a toolkit's folder",
        wanted.map(|release| format!("{release} ")).unwrap_or_default(),
        bullets(searched),
        wanted.map(|release| format!(" --cuda {release}")).unwrap_or_default(),
        settings::TOOLKIT
    )]
    NoToolkit { wanted: Option<CudaRelease>, searched: Vec<String> },

    #[error(
        "{setting} names {path}, which is not a usable CUDA toolkit: {reason}\n\
         help: name the folder that holds nvvm/ and bin/ptxas, or unset {setting} and run `warpkiln setup`",
        setting = settings::TOOLKIT
    )]
    BadToolkit { path: PathBuf, reason: String },

    #[error(
        "linking CUDA C++ needs nvcc and nvJitLink from CUDA {release}, and they were not found{}\n\
         help: run `warpkiln setup --cpp`{}",
        bullets(searched),
        if *is_chosen { "; or under Nix, use `kiln.override { linksCpp = true; }`" } else { "" }
    )]
    NoCppTools { release: CudaRelease, searched: Vec<String>, is_chosen: bool },

    #[error("`{0}` is not a CUDA release\nhelp: write it as major.minor, such as {default}", default = PINS.cuda.default)]
    BadRelease(String),

    #[error(
        "Warpkiln cannot install CUDA {release}\nhelp: choose one of {}, or install it yourself and set {}",
        pinned.join(", "), settings::TOOLKIT
    )]
    UnpinnedRelease { release: CudaRelease, pinned: Vec<String> },

    #[error(
        "unknown GPU architecture `{0}`\nhelp: use one of {known}; \
         `nvidia-smi --query-gpu=compute_cap --format=csv` shows your GPU's (9.0 is sm_90)",
        known = NvvmArch::ALL.iter().map(|arch| arch.sm_name()).collect::<Vec<_>>().join(", ")
    )]
    UnknownArch(String),

    #[error(
        "{arch} needs CUDA {needs}, but the toolkit in use is CUDA {found} ({root})\n\
         help: run `warpkiln setup --cuda {needs}` and build with {}={needs} (and {} unset), \
         or choose another architecture",
        settings::CUDA,
        settings::TOOLKIT
    )]
    ArchNeedsOtherRelease { arch: NvvmArch, needs: CudaRelease, found: CudaRelease, root: PathBuf },

    #[error("ptxas could not assemble {ptx} for {}:\n{log}", arch.sm_name())]
    Assemble { ptx: PathBuf, arch: NvvmArch, log: String },

    #[error(
        "cannot use the Rust compiler {rustc}: {reason}\nhelp: install Rust with rustup, or set RUSTC"
    )]
    BadCompiler { rustc: PathBuf, reason: String },

    #[error(
        "Warpkiln is not tested with Rust {release}, so it compiles kernels with Rust {stable}, which is not installed\n\
         help: run `warpkiln setup`; the rest of your program stays on Rust {release}",
        stable = PINS.rust.stable
    )]
    UntestedCompiler { release: String },

    #[error(
        "{setting} names Rust {release}, with LLVM {llvm}; kernels need Rust {} or later, with LLVM {}\n\
         help: unset {setting}, and run `warpkiln setup`",
        PINS.rust.stable, PINS.rust.llvm.iter().map(u64::to_string).collect::<Vec<_>>().join(" or "),
        setting = settings::RUSTC
    )]
    UnsupportedCompiler { release: String, llvm: String },

    #[error(
        "found no libLLVM for the Rust compiler at {0}\n\
         help: use a compiler from rustup, or set {setting} to the libLLVM that yours was built with",
        setting = settings::LIBLLVM
    )]
    NoLlvm(PathBuf),

    #[error(
        "found no rust-src (the standard library's source) for Rust {release}\n\
         help: run `warpkiln setup` or `rustup component add rust-src`, or set {}",
        settings::RUST_SRC
    )]
    NoRustSrc { release: String },

    #[error(
        "the rust-src at {path} does not match Rust {release}: {reason}\n\
         help: set {setting} to that release's own rust-src, or unset it and run `warpkiln setup`",
        setting = settings::RUST_SRC
    )]
    RustSrcMismatch { path: PathBuf, release: String, reason: String },

    #[error("could not install {what}{}\nhelp: {help}", bullets(attempts))]
    Install { what: String, attempts: Vec<String>, help: &'static str },

    #[error(
        "could not install {what}: the disk that holds {folder} is full, or nearly so\n\
         help: free {needed_mib} MiB there; {} moves Warpkiln's cache, and TMPDIR the downloads",
        settings::CACHE
    )]
    NoRoom { what: String, folder: PathBuf, needed_mib: u64 },

    #[error("there is no folder for Warpkiln's cache\nhelp: set HOME or {}", settings::CACHE)]
    NoCache,

    #[error(
        "cannot write to Warpkiln's cache at {path}: {cause}\nhelp: set {} to a folder that you can write to",
        settings::CACHE
    )]
    Cache { path: PathBuf, cause: io::Error },

    #[error("cannot {action} {path}: {cause}{}", remedy(action, cause))]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
}

fn remedy(action: &str, cause: &io::Error) -> &'static str {
    match cause.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
            "\nhelp: free some space on that disk, and try again"
        }
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem if action == "write" => {
            "\nhelp: make its folder writable, or choose another place"
        }
        _ => "",
    }
}

fn bullets(lines: &[String]) -> String {
    lines.iter().flat_map(|line| ["\n  - ", line]).collect()
}

/// Says which file an I/O error is about.
pub trait IoContext<T> {
    /// Makes the error read "cannot `action` `path`".
    fn cannot(self, action: &'static str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn cannot(self, action: &'static str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| Error::Io { action, path: path.as_ref().into(), cause })
    }
}
