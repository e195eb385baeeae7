//! A folder of links to the driver's files alone.
//!
//! Putting the driver's real folder on the library path would bring the host's libc with it.

use crate::DriverFiles;
use std::{
    env,
    ffi::OsString,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    io,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

const PREFIX: &str = "warpkiln-driver-";

/// Whether this entry of a search path is one that [`DriverFiles::variables`] put there.
pub(crate) fn is_link_folder(entry: &Path) -> bool {
    entry
        .parent()
        .and_then(Path::file_name)
        .is_some_and(|name| name.to_string_lossy().starts_with(PREFIX))
}

impl DriverFiles {
    /// Brings the links up to date, and returns the values of `LD_LIBRARY_PATH` and `PATH` that
    /// add them to this process's.
    pub fn variables(&self) -> io::Result<[(&'static str, OsString); 2]> {
        let folder = self.link()?;
        let others = |name| {
            let value = env::var_os(name).filter(|value| !value.is_empty());
            value
                .iter()
                .flat_map(env::split_paths)
                .filter(|entry| !is_link_folder(entry))
                .collect::<Vec<_>>()
        };
        let join = |entries: Vec<PathBuf>| env::join_paths(entries).map_err(io::Error::other);
        Ok([
            (
                "LD_LIBRARY_PATH",
                join([vec![folder.join("lib")], others("LD_LIBRARY_PATH")].concat())?,
            ),
            ("PATH", join([others("PATH"), vec![folder.join("bin")]].concat())?),
        ])
    }

    /// The folder is named for the driver's path, not its version, so that shells that are already
    /// open see an upgrade as soon as anything refreshes it.
    fn link(&self) -> io::Result<PathBuf> {
        let mut hasher = DefaultHasher::new();
        self.libcuda.hash(&mut hasher);
        let path = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let parents = [
            path("WARPKILN_CACHE"),
            path("XDG_CACHE_HOME").map(|cache| cache.join("warpkiln")),
            path("HOME").map(|home| home.join(".cache/warpkiln")),
            path("XDG_RUNTIME_DIR"),
        ];
        let folders = parents
            .into_iter()
            .flatten()
            .map(|parent| parent.join(format!("{PREFIX}{:016x}", hasher.finish())));
        // The loader splits its path at both of these.
        for folder in folders.filter(|folder| !folder.to_string_lossy().contains([':', ';'])) {
            if self.link_into(&folder).is_ok() {
                return Ok(folder);
            }
        }
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir()?.keep();
        self.link_into(&folder).map(|()| folder)
    }

    fn link_into(&self, folder: &Path) -> io::Result<()> {
        let libraries =
            self.libraries.iter().map(|(name, file)| (folder.join("lib"), name.clone(), file));
        let programs =
            self.nvidia_smi.iter().map(|file| (folder.join("bin"), "nvidia-smi".into(), file));
        for (parent, name, file) in libraries.chain(programs) {
            if fs::read_link(parent.join(&name)).is_ok_and(|target| target == *file) {
                continue;
            }
            fs::create_dir_all(&parent)?;
            // Renamed into place, since other processes may be using the folder.
            tempfile::Builder::new()
                .make_in(&parent, |link| symlink(file, link))?
                .persist(parent.join(name))?;
        }
        Ok(())
    }
}
