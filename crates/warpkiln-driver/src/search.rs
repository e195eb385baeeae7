//! Where the driver may be.

use crate::{Error, Verdict, ld_cache};
use std::{
    collections::HashSet,
    env, fmt, fs,
    path::{Path, PathBuf},
};

/// The environment variable that names the driver's libcuda.so.1, or its folder.
pub const LIBCUDA_SETTING: &str = "WARPKILN_LIBCUDA";

const LIBCUDA: &str = "libcuda.so.1";

/// Why a place was tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// `WARPKILN_LIBCUDA`.
    Setting,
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
            // To the loader an empty entry means the working folder, which is never meant.
            library_path: env::split_paths(&library_path)
                .filter(|folder| !folder.as_os_str().is_empty())
                .collect(),
        }
    }

    /// Every place, best first, each examined when it is reached.
    pub fn candidates(&self) -> impl Iterator<Item = Candidate> {
        let mut seen = HashSet::new();
        let places = self.places().into_iter().filter(move |(path, _)| seen.insert(path.clone()));
        places.map(|(path, origin)| {
            // The loader would search for a bare name.
            let path = std::path::absolute(&path).unwrap_or(path);
            Candidate { verdict: Verdict::of(&path), path, origin }
        })
    }

    /// The path of the first real driver. Nothing is loaded.
    pub fn find(&self) -> Result<PathBuf, Error> {
        self.first_that(|path| Ok(path.into()))
    }

    /// The result of `open` for the first real driver that it accepts.
    pub(crate) fn first_that<T>(
        &self,
        open: impl Fn(&Path) -> Result<T, Verdict>,
    ) -> Result<T, Error> {
        let mut rejected = Vec::new();
        for mut candidate in self.candidates() {
            if candidate.verdict == Verdict::Driver {
                match open(&candidate.path) {
                    Ok(opened) => return Ok(opened),
                    Err(verdict) => candidate.verdict = verdict,
                }
            }
            if candidate.origin == Origin::Setting {
                return Err(Error::BadSetting(candidate));
            }
            rejected.push(candidate);
        }
        Err(Error::NotFound(rejected))
    }

    fn places(&self) -> Vec<(PathBuf, Origin)> {
        if let Some(setting) = &self.setting {
            return vec![(
                if setting.is_dir() { setting.join(LIBCUDA) } else { setting.clone() },
                Origin::Setting,
            )];
        }
        let rooted = |path: &Path| self.root.join(path.strip_prefix("/").unwrap_or(path));
        let in_folder = |folder: &str, origin| (rooted(folder.as_ref()).join(LIBCUDA), origin);
        let multiarch = format!("/usr/lib/{}-linux-gnu", env::consts::ARCH);
        let cache = fs::read(rooted("/etc/ld.so.cache".as_ref())).unwrap_or_default();

        let mut places: Vec<_> = self
            .library_path
            .iter()
            .map(|folder| (folder.join(LIBCUDA), Origin::LibraryPath))
            .collect();
        places.extend([
            in_folder("/run/opengl-driver/lib", Origin::NixOs),
            in_folder("/usr/lib/wsl/lib", Origin::Wsl),
            in_folder("/usr/local/nvidia/lib64", Origin::Container),
            in_folder("/usr/local/nvidia/lib", Origin::Container),
        ]);
        places.extend(
            ld_cache::paths_of(&cache, LIBCUDA)
                .iter()
                .map(|path| (rooted(path), Origin::LoaderCache)),
        );
        let debian = format!("{multiarch}/nvidia/current");
        places.extend(
            [&*multiarch, &debian, "/usr/lib64", "/usr/lib"]
                .map(|folder| in_folder(folder, Origin::SystemFolder)),
        );
        places
    }
}
