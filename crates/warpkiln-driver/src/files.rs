//! The driver's own files, picked out from the host's other libraries beside them.

use crate::Origin;
use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

/// What libcuda opens by name when it compiles PTX, and in WSL when it starts. In this order, since
/// the later ones may need the first.
pub(crate) const RUNTIME_LIBRARIES: [&str; 5] = [
    "libnvidia-gpucomp",
    "libnvidia-ptxjitcompiler",
    "libnvidia-nvvm",
    "libnvidia-nvvm70",
    "libdxcore",
];

/// What compute programs and tools ask for besides.
const OTHER_LIBRARIES: [&str; 12] = [
    "libcuda",
    "libcudadebugger",
    "libnvidia-ml",
    "libnvidia-cfg",
    "libnvidia-opencl",
    "libnvidia-sandboxutils",
    "libnvidia-tileiras",
    "libnvcuvid",
    "libnvidia-encode",
    "libnvidia-opticalflow",
    "libnvoptix",
    "libnvidia-rtcore",
];

/// Each name that the driver's libraries go by, and the file that it means.
pub struct DriverFiles {
    pub(crate) libcuda: PathBuf,
    pub(crate) libraries: BTreeMap<OsString, PathBuf>,
    pub(crate) nvidia_smi: Option<PathBuf>,
    pub(crate) root: PathBuf,
    pub(crate) origin: Origin,
}

impl DriverFiles {
    pub(crate) fn beside(libcuda: &Path, origin: Origin, root: &Path) -> Self {
        let resolved = libcuda.canonicalize().unwrap_or(libcuda.into());
        let mut folders: Vec<_> =
            [libcuda, &resolved].iter().filter_map(|file| file.parent()).collect();
        // Debian keeps the libraries that carry no version in their names two folders further down.
        folders.extend(
            folders
                .clone()
                .iter()
                .filter(|folder| folder.ends_with("nvidia/current"))
                .filter_map(|folder| folder.ancestors().nth(2)),
        );

        let mut libraries = BTreeMap::new();
        for entry in folders.iter().flat_map(fs::read_dir).flatten().flatten() {
            if is_drivers(&entry.file_name()) && entry.path().is_file() {
                libraries.entry(entry.file_name()).or_insert(entry.path());
            }
        }
        // A container may have no unversioned name, and a merged folder may have the stub under it.
        libraries.extend(["libcuda.so", "libcuda.so.1"].map(|name| (name.into(), libcuda.into())));

        let beside = folders.iter().flat_map(|folder| {
            [folder.join("nvidia-smi"), folder.with_file_name("bin").join("nvidia-smi")]
        });
        let nvidia_smi =
            beside.chain([root.join("usr/bin/nvidia-smi")]).find(|program| program.is_file());
        Self { libcuda: libcuda.into(), libraries, nvidia_smi, root: root.into(), origin }
    }

    /// The file that the loader's name for the library `stem` would give.
    pub(crate) fn library(&self, stem: &str, driver_version: Option<&str>) -> Option<&Path> {
        // An earlier driver's files may have been left behind.
        let exact = driver_version.and_then(|version| {
            self.libraries.get(&OsString::from(format!("{stem}.so.{version}")))
        });
        exact
            .or_else(|| {
                self.libraries.iter().find(|(name, _)| is_named(name, stem)).map(|(_, path)| path)
            })
            .map(PathBuf::as_path)
    }
}

pub(crate) fn is_drivers(name: &OsString) -> bool {
    RUNTIME_LIBRARIES.iter().chain(&OTHER_LIBRARIES).any(|stem| is_named(name, stem))
}

fn is_named(name: &OsString, stem: &str) -> bool {
    name.to_str()
        .and_then(|name| name.strip_prefix(stem))
        .is_some_and(|rest| rest == ".so" || rest.starts_with(".so."))
}
