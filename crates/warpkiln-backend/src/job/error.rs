use super::{Diagnostic, Stage, diagnostic};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// The environment variable that holds the time limit of one job, in seconds.
pub const TIME_LIMIT_SETTING: &str = "WARPKILN_TIME_LIMIT";

/// Why a job gave no PTX.
#[derive(Debug, thiserror::Error, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Error {
    #[error("the crate has no kernel")]
    NoKernels,

    #[error(
        "the crate has no function for C++ to call\n\
         help: give an `extern \"C\"` function `#[unsafe(no_mangle)]` and `#[cuda_std::externally_visible]`"
    )]
    NoExports,

    #[error(
        "nvJitLink cannot link {inputs} with the kernels:\n{log}\n\
         help: no name may be defined twice; a compiled input needs LTOIR for {} or an older GPU, from this CUDA release or \
         an earlier one of its major version, as `nvcc -dc -gencode arch={arch},code={}` makes",
        arch.sm_name(), arch.sm_name().replace("sm_", "lto_")
    )]
    CppLink { inputs: String, log: String, arch: warpkiln_toolkit::NvvmArch },

    /// The device library's version of the ABI.
    #[error("{}", warpkiln_abi::mismatch("the kernel crate's cuda_std", *.0, "the back end").as_str())]
    AbiVersion(u64),

    #[error("the GPU cannot run this code\n\n{}", diagnostic::render(.0))]
    Unsupported(Vec<Diagnostic>),

    #[error("{0}\nhelp: `warpkiln passes` lists them")]
    BadPass(String),

    #[error(
        "the compiler crashed in its `{stage}` stage, in the pass `{pass}` ({status})\n{log}\
         note: the stage's input is kept at {kept}\n\
         help: this is a fault in Warpkiln or libnvvm, not in your code; please report it with that file"
    )]
    Crashed { stage: Stage, pass: String, status: String, log: String, kept: PathBuf },

    #[error(
        "the compiler was stopped in its `{stage}` stage after {seconds} s\n\
         note: the stage's input is kept at {kept}\n\
         help: set {TIME_LIMIT_SETTING} to a larger number of seconds, or to 0 for no limit"
    )]
    TimedOut { stage: Stage, seconds: u64, kept: PathBuf },

    #[error("libnvvm refused the module:\n{log}\nnote: its input is kept at {kept}")]
    Refused { log: String, kept: PathBuf },

    #[error(
        "libnvvm's PTX would not load:\n{log}\nnote: it is kept at {kept}\n\
         help: if that comes from an `asm!`, correct it, and put its labels and `.reg`s inside `{{{{ }}}}`, \
         since it may be copied; otherwise please report it with that file"
    )]
    InvalidPtx { log: String, kept: PathBuf },

    #[error("cannot link the kernel crate with its dependencies: {0}")]
    Link(String),

    #[error("cannot load {path}: {reason}\nhelp: {help}")]
    Load { path: PathBuf, reason: String, help: String },

    #[error("{0}")]
    System(String),
}

impl From<warpkiln_toolkit::Error> for Error {
    fn from(error: warpkiln_toolkit::Error) -> Self {
        Self::System(error.to_string())
    }
}

impl Error {
    pub(crate) fn bad_toolkit_file(path: &std::path::Path, reason: String) -> Self {
        let help =
            "the toolkit is damaged or for another machine; remove it and run `warpkiln setup`";
        Self::Load { path: path.into(), reason, help: help.into() }
    }
}
