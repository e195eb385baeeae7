use std::{fmt, io, path::PathBuf};
use warpkiln_toolkit::settings;

/// Why a build gave no PTX. It prints as a message with a way to fix it, through `unwrap` too.
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum CudaBuilderError {
    #[error(
        "there is no kernel crate at {0}\nhelp: name the folder that holds its Cargo.toml; in build.rs the path is relative to that package's folder"
    )]
    CratePathDoesntExist(PathBuf),

    #[error(
        "`optix(true)` is not supported: Warpkiln builds CUDA kernels, not OptiX programs\nhelp: remove that call if the crate has only kernels"
    )]
    Optix,

    #[error(
        "`embed` works only in a build script, where cargo sets OUT_DIR\nhelp: elsewhere, call `build`"
    )]
    NotInBuildScript,

    #[error(
        "`build` gives only PTX, so `cubins` would do nothing\nhelp: call `embed`, or use `warpkiln build --cubin`"
    )]
    CubinsWithoutEmbed,

    #[error("PTX for {ptx} cannot become machine code for {}\nhelp: leave that out of `cubins`, or choose an older `arch`", cubin.sm_name())]
    CubinTooOld { ptx: crate::NvvmArch, cubin: crate::NvvmArch },

    #[error(
        "the feature `{feature}` of `{package}` is on for {}, so the two would run different programs\n\
         help: {}; or, if it changes nothing that a kernel does, call `features_may_differ(&[\"{feature}\"])` on the builder",
        if *is_on_host { "the host but not on the GPU" } else { "the GPU but not on the host" },
        if *is_on_host { "make that package a direct dependency of the kernel crate" } else { "turn it on for the host too" }
    )]
    FeatureDiffers { package: String, feature: String, is_on_host: bool },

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
        "{0} is out of date, and cargo cannot write to it\n\
         help: update it with `cargo update --workspace` in a copy that you can write to"
    )]
    ReadOnlyLockfile(PathBuf),

    #[error(
        "{0} was killed, as happens when memory runs out\n\
         help: build again; if it recurs, free some memory or lower CARGO_BUILD_JOBS"
    )]
    Killed(&'static str),

    /// `diagnostics` holds rustc's errors as it rendered them. cargo's own went to stderr.
    #[error("`{package}` does not compile for the GPU\n\n{diagnostics}")]
    BuildFailed { package: String, diagnostics: String },

    #[error(
        "`{0}` has no kernel\nhelp: mark a function with `#[cuda_std::kernel]`; if the kernels are in a dependency, `pub use` it"
    )]
    NoKernels(String),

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

    #[error(transparent)]
    Toolkit(#[from] warpkiln_toolkit::Error),

    #[error(transparent)]
    Backend(#[from] warpkiln_backend::Error),
}

impl fmt::Debug for CudaBuilderError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
