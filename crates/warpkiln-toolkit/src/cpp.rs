//! Finding nvcc and nvJitLink, which only a project that links CUDA C++ needs.

use crate::{CudaRelease, Environment, Error, Result, Toolkit, cuda, pins::PINS, settings};
use std::path::{Path, PathBuf};

pub(crate) const NVCC: &str = "bin/nvcc";

/// Both are from one install, of the same release as the [`Toolkit`].
#[derive(Clone, Debug)]
pub struct CppTools {
    /// The folder that has `bin/nvcc`.
    pub root: PathBuf,
    pub nvcc: PathBuf,
    pub libnvjitlink: PathBuf,
}

impl CppTools {
    /// Takes the toolkit's own, else what `warpkiln setup --cpp` installed, else the first in the usual places.
    pub fn find(env: &Environment, toolkit: &Toolkit) -> Result<Self> {
        let own = env.cache().ok().and_then(|cache| install_folder(&cache, toolkit.release).ok());
        let mut searched = Vec::new();
        for root in [toolkit.root.clone()].into_iter().chain(own).chain(cuda::usual_places(env)) {
            match Self::open(&root, toolkit.release) {
                Ok(tools) => return Ok(tools),
                Err(reason) => searched.push(format!("{}: {reason}", root.display())),
            }
        }
        Err(Error::NoCppTools {
            release: toolkit.release,
            searched,
            is_chosen: env.get(settings::TOOLKIT).is_some(),
        })
    }

    /// The tools under `root` in any known layout, or why there are none.
    pub(crate) fn open(root: &Path, release: CudaRelease) -> Result<Self, String> {
        let mut roots = [root.into(), root.join("nvidia/cu13")].into_iter();
        let root =
            roots.find(|root: &PathBuf| root.join(NVCC).is_file()).ok_or("it has no nvcc")?;
        let name = library_name(release);
        let mut libraries =
            ["lib64", "lib"].map(|folder| root.join(folder).join(&name)).into_iter();
        let libnvjitlink =
            libraries.find(|file| file.is_file()).ok_or(format!("it has no {name}"))?;
        match cuda::release_of(&root.join(NVCC))? {
            own if own == release => Ok(Self { nvcc: root.join(NVCC), libnvjitlink, root }),
            own => Err(format!("it is CUDA {own}")),
        }
    }
}

pub(crate) fn library_name(release: CudaRelease) -> String {
    format!("libnvJitLink.so.{}", release.major)
}

/// Where `warpkiln setup --cpp` puts them.
pub(crate) fn install_folder(cache: &Path, release: CudaRelease) -> Result<PathBuf> {
    Ok(cuda::install_folder(cache, &format!("cpp-{}", PINS.cuda.get(release)?.version)))
}
