//! What to compile, and where the results go.

mod contents;
mod cpp;
pub mod diagnostic;
mod error;
mod options;
mod program;
mod progress;

pub use contents::{Contents, Item};
pub use cpp::{Cpp, CppInput};
pub use diagnostic::Diagnostic;
pub use error::{Error, TIME_LIMIT_SETTING};
pub use options::Options;
pub use program::{Instance, Program};
pub use progress::{Progress, Stage};

use serde::{Deserialize, Serialize};
use std::path::PathBuf;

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
    /// If there is one, the module has only its instances.
    pub program: Option<Program>,
    pub cpp: Option<Cpp>,
}

impl Job {
    /// The input: rustc's `staticlib` for `nvptx64-nvidia-cuda`, an archive of bitcode. For a [`Program`] it is the
    /// bitcode of the one crate.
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

    /// The folder for [`Options::dumped_passes`].
    pub fn dumps(&self) -> PathBuf {
        self.folder.join("passes")
    }

    /// The result.
    pub fn ptx(&self) -> PathBuf {
        self.folder.join("module.ptx")
    }

    /// The further result for [`Options::library`].
    pub fn ltoir(&self) -> PathBuf {
        self.folder.join("module.ltoir")
    }

    /// Their names, for a message.
    pub(crate) fn cpp_inputs(&self) -> String {
        let inputs = self.cpp.iter().flat_map(|cpp| &cpp.inputs);
        Vec::from_iter(inputs.map(|input| &*input.name)).join(", ")
    }
}
