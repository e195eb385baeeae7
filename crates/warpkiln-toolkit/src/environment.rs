//! The process environment as a value, so that searches can be tested without changing it.

use crate::{Error, Result};
use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
};

/// The names of the environment variables that configure a build.
pub mod settings {
    /// The root folder of a CUDA toolkit.
    pub const TOOLKIT: &str = "WARPKILN_TOOLKIT";
    /// The CUDA release to look for, such as `12.9`.
    pub const CUDA: &str = "WARPKILN_CUDA";
    /// The architecture for builds that name none, such as `sm_90`.
    pub const ARCH: &str = "WARPKILN_ARCH";
    /// The architectures that embedded modules get machine code for, if their builder names none.
    pub const CUBINS: &str = "WARPKILN_CUBINS";
    /// The rustc that compiles kernels, whether or not Warpkiln is tested with it.
    pub const RUSTC: &str = "WARPKILN_RUSTC";
    /// The standard library's source.
    pub const RUST_SRC: &str = "WARPKILN_RUST_SRC";
    /// The libLLVM that rustc uses.
    pub const LIBLLVM: &str = "WARPKILN_LIBLLVM";
    /// A device sysroot that was built beforehand.
    pub const SYSROOT: &str = "WARPKILN_SYSROOT";
    /// Where installs and device sysroots are kept.
    pub const CACHE: &str = "WARPKILN_CACHE";

    /// `lines` or `full`: the least that every module says about its source.
    pub const DEBUG: &str = "WARPKILN_DEBUG";

    /// All of the above.
    pub const ALL: [&str; 10] =
        [TOOLKIT, CUDA, ARCH, CUBINS, RUSTC, RUST_SRC, LIBLLVM, SYSROOT, CACHE, DEBUG];

    /// A folder in which `compile_kernels!` leaves a copy of each crate's PTX.
    pub const PTX_OUT: &str = "WARPKILN_PTX_OUT";
}

/// Environment variables, and the folder under which system-wide installs are looked for.
#[derive(Clone, Debug)]
pub struct Environment {
    variables: BTreeMap<OsString, OsString>,
    root: PathBuf,
}

impl Environment {
    /// This process's environment.
    pub fn current() -> Self {
        Self { variables: std::env::vars_os().collect(), root: "/".into() }
    }

    /// No variables, and `root` in place of `/`.
    pub fn isolated(root: impl Into<PathBuf>) -> Self {
        Self { variables: BTreeMap::new(), root: root.into() }
    }

    /// The same environment with one variable set.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables.insert(name.into(), value.as_ref().into());
        self
    }

    /// A variable's value. An empty one counts as unset.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        let value = self.variables.get(OsStr::new(name))?;
        (!value.is_empty()).then_some(value)
    }

    /// A variable's value as an absolute path, since child processes run in other folders.
    pub fn path(&self, name: &str) -> Option<PathBuf> {
        std::path::absolute(self.get(name)?).ok()
    }

    /// The folder for installs and device sysroots. It may not exist yet.
    pub fn cache(&self) -> Result<PathBuf> {
        self.path(settings::CACHE)
            .or_else(|| Some(self.path("XDG_CACHE_HOME")?.join("warpkiln")))
            .or_else(|| Some(self.path("HOME")?.join(".cache/warpkiln")))
            .ok_or(Error::NoCache)
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn program(&self, name: &str) -> Option<PathBuf> {
        which::which_in_global(name, self.get("PATH")).ok()?.next()
    }
}
