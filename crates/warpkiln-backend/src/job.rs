//! What to compile, and where the results go.

use serde::{Deserialize, Serialize};
use std::{fmt, path::PathBuf};
use warpkiln_toolkit::NvvmArch;

/// The environment variable that holds the time limit of one job, in seconds.
pub const TIME_LIMIT_SETTING: &str = "WARPKILN_TIME_LIMIT";

/// The choices that change the result.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Options {
    pub arch: NvvmArch,
    /// Let libnvvm optimise.
    pub nvvm_opts: bool,
    /// Flush single-precision subnormals to zero.
    pub ftz: bool,
    /// Approximate single-precision square roots.
    pub fast_sqrt: bool,
    /// Approximate single-precision division.
    pub fast_div: bool,
    /// Fuse a multiply and an add, rounding once.
    pub fma_contraction: bool,
    /// Replace the `libm` crate's functions with libdevice's, where only the last digits differ.
    pub override_libm: bool,
    /// Report a panic's message and place before trapping.
    pub panic_messages: bool,
    /// Put read-only statics in constant memory, as far as they fit.
    pub use_constant_memory: bool,
    /// Record each instruction's file and line.
    pub line_info: bool,
    /// Each thread's stack in bytes, in place of the back end's estimate.
    pub stack_size: Option<u64>,
    /// The heap in bytes, in place of a size that suits the GPU.
    pub heap_size: Option<u64>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            arch: NvvmArch::default(),
            nvvm_opts: true,
            ftz: false,
            fast_sqrt: false,
            fast_div: false,
            fma_contraction: false,
            override_libm: false,
            panic_messages: true,
            use_constant_memory: false,
            line_info: false,
            stack_size: None,
            heap_size: None,
        }
    }
}

/// One module to compile. Every file that the job reads or writes, but for the tools, is in `folder`.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Job {
    pub folder: PathBuf,
    pub libllvm: PathBuf,
    pub libnvvm: PathBuf,
    pub libdevice: PathBuf,
    pub ptxas: PathBuf,
    pub options: Options,
    /// The folder that source files are named from.
    pub workspace: PathBuf,
    /// The folders of the user's own packages, whose lines are the ones to report.
    pub own_packages: Vec<PathBuf>,
}

impl Job {
    /// The input: rustc's `staticlib` for `nvptx64-nvidia-cuda`, an archive of bitcode.
    pub fn archive(&self) -> PathBuf {
        self.folder.join("input.a")
    }

    /// The LLVM bitcode that the last finished stage left.
    pub fn bitcode(&self) -> PathBuf {
        self.folder.join("module.bc")
    }

    /// The NVVM IR that libnvvm is given.
    pub fn nvvm_ir(&self) -> PathBuf {
        self.folder.join("module.ll")
    }

    /// The result.
    pub fn ptx(&self) -> PathBuf {
        self.folder.join("module.ptx")
    }
}

/// A step of the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    Start,
    Link,
    Lower,
    Optimise,
    Validate,
    Legalise,
    Print,
    Libnvvm,
    Check,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
