//! Where the driver may be.

use crate::{Error, Verdict, ld_cache, links};
use std::{
    collections::HashSet,
    env, fmt,
    path::{Path, PathBuf},
};

/// The environment variable that names the driver's libcuda.so.1, or its folder.
pub const LIBCUDA_SETTING: &str = "WARPKILN_LIBCUDA";

pub(crate) const LIBCUDA: &str = "libcuda.so.1";

/// Why a place was tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// `WARPKILN_LIBCUDA`.
    Setting,
    /// The process had loaded it already.
    Loaded,
    /// `LD_PRELOAD`.
    Preload,
    /// The RPATH of a program or a library, which comes before `LD_LIBRARY_PATH`.
    Rpath,
    /// The RUNPATH of a program or a library, which comes after it.
    Runpath,
    /// `LD_LIBRARY_PATH`.
    LibraryPath,
    /// /run/opengl-driver.
    NixOs,
    /// The Windows driver, as WSL mounts it.
    Wsl,
    /// Where container runtimes mount the host's driver.
    Container,
    /// The host's /etc/ld.so.cache.
    LoaderCache,
    /// A distribution's library folder.
    SystemFolder,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Setting => LIBCUDA_SETTING,
            Self::Loaded => "the libraries already loaded",
            Self::Preload => "LD_PRELOAD",
            Self::Rpath => "RPATH",
            Self::Runpath => "RUNPATH",
            Self::LibraryPath => "LD_LIBRARY_PATH",
            Self::NixOs => "NixOS's driver link",
            Self::Wsl => "WSL",
            Self::Container => "the container's driver mount",
            Self::LoaderCache => "ld.so.cache",
            Self::SystemFolder => "the system's folders",
        })
    }
}

/// One place that was tried.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Candidate {
    /// The file.
    pub path: PathBuf,
    /// Why it was tried.
    pub origin: Origin,
    /// What it is.
    pub verdict: Verdict,
}

/// The inputs of a search, as a value so that any machine's layout can be tested.
#[derive(Clone, Debug)]
pub struct Search {
    /// Stands for `/`.
    pub root: PathBuf,
    /// The value of `WARPKILN_LIBCUDA`.
    pub setting: Option<PathBuf>,
    /// The folders of `LD_LIBRARY_PATH`.
    pub library_path: Vec<PathBuf>,
}

impl Search {
    /// This process's search.
    pub fn current() -> Self {
        let library_path = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        Self {
            root: "/".into(),
            setting: env::var_os(LIBCUDA_SETTING).filter(|value| !value.is_empty()).map(Into::into),
            // To the loader an empty entry means the working folder, which is never meant. Our own links may be
            // from before an upgrade, and what they point to is found again below.
            library_path: env::split_paths(&library_path)
                .filter(|folder| !folder.as_os_str().is_empty() && !links::is_link_folder(folder))
                .collect(),
        }
    }

    /// Every place, best first, each examined when it is reached.
    pub fn candidates(&self) -> impl Iterator<Item = Candidate> {
        Candidate::examine(self.places())
    }

    /// The path of the first real driver. Nothing is loaded.
    pub fn find(&self) -> Result<PathBuf, Error> {
        self.first_that(|candidate| Ok(candidate.path.clone()))
    }

    /// The result of `open` for the first real driver that it accepts.
    pub(crate) fn first_that<T>(
        &self,
        open: impl Fn(&Candidate) -> Result<T, Verdict>,
    ) -> Result<T, Error> {
        let mut rejected = Vec::new();
        for mut candidate in self.candidates() {
            if candidate.verdict == Verdict::Driver {
                match open(&candidate) {
                    Ok(opened) => return Ok(opened),
                    Err(verdict) => candidate.verdict = verdict,
                }
            }
            if candidate.origin == Origin::Setting {
                return Err(Error::BadSetting(candidate));
            }
            rejected.push(candidate);
        }
        Err(Error::NotFound {
            candidates: rejected,
            gpu_present: self.root.join("dev/nvidiactl").exists(),
        })
    }

    fn places(&self) -> Vec<(PathBuf, Origin)> {
        if let Some(setting) = &self.setting {
            return vec![(
                if setting.is_dir() { setting.join(LIBCUDA) } else { setting.clone() },
                Origin::Setting,
            )];
        }
        let in_folder = |folder: &Path, origin| (self.root.join(folder).join(LIBCUDA), origin);
        let mounts = [
            ("run/opengl-driver/lib", Origin::NixOs),
            ("usr/lib/wsl/lib", Origin::Wsl),
            ("usr/local/nvidia/lib64", Origin::Container),
            ("usr/local/nvidia/lib", Origin::Container),
        ];
        let mut folders = system_folders(&self.root);
        folders.push(folders[0].join("nvidia/current"));

        let mut places: Vec<_> = self
            .library_path
            .iter()
            .map(|folder| (folder.join(LIBCUDA), Origin::LibraryPath))
            .collect();
        places.extend(mounts.map(|(folder, origin)| in_folder(folder.as_ref(), origin)));
        places.extend(
            ld_cache::paths(&self.root, &self.root, LIBCUDA)
                .into_iter()
                .map(|path| (path, Origin::LoaderCache)),
        );
        places.extend(folders.iter().map(|folder| in_folder(folder, Origin::SystemFolder)));
        places
    }
}

impl Candidate {
    /// Examines each place once, when it is reached.
    pub(crate) fn examine(
        places: impl IntoIterator<Item = (PathBuf, Origin)>,
    ) -> impl Iterator<Item = Self> {
        let mut seen = HashSet::new();
        places.into_iter().filter(move |(path, _)| seen.insert(path.clone())).map(
            |(path, origin)| {
                // The loader would search for a bare name.
                let path = std::path::absolute(&path).unwrap_or(path);
                Self { verdict: Verdict::of(&path), path, origin }
            },
        )
    }
}

/// The loader's default folders on Debian, Fedora and Arch.
pub(crate) fn system_folders(root: &Path) -> Vec<PathBuf> {
    [&format!("usr/lib/{}-linux-gnu", env::consts::ARCH), "usr/lib64", "usr/lib"]
        .map(|folder| root.join(folder))
        .into()
}
