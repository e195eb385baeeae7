//! Files and folders that appear whole or not at all.

use crate::{Error, IoContext, Result};
use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

/// Takes an exclusive lock that ends when the file is dropped or the process dies.
pub fn lock(path: &Path, purpose: &str) -> io::Result<File> {
    let file = File::options().create(true).append(true).open(path)?;
    match file.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => {
            eprintln!("warpkiln: waiting for another process that is working on {purpose}");
            file.lock()?;
        }
        Err(TryLockError::Error(cause)) => return Err(cause),
    }
    Ok(file)
}

/// Makes the cache folder `destination` unless `is_whole` accepts what is there.
///
/// `fill` gets an empty folder, which is renamed into place once it succeeds. Other processes wait,
/// and then find the work done.
pub fn populate<E: From<Error>>(
    destination: &Path,
    is_whole: impl Fn(&Path) -> bool,
    fill: impl FnOnce(&Path) -> Result<(), E>,
) -> Result<(), E> {
    if is_whole(destination) {
        return Ok(());
    }
    let parent = parent_of(destination);
    let name = destination.file_name().unwrap_or_default().to_string_lossy();
    let in_cache = |cause| Error::Cache { path: parent.into(), cause };
    fs::create_dir_all(parent).map_err(in_cache)?;
    let _lock = lock(&parent.join(format!(".{name}.lock")), &name).map_err(in_cache)?;
    if is_whole(destination) {
        return Ok(());
    }
    let prefix = format!(".{name}.partial-");
    for abandoned in entries_named(parent, &prefix) {
        // A killed run's client may still be writing there; the next run tries again.
        let _ = fs::remove_dir_all(abandoned);
    }
    let staging = tempfile::Builder::new().prefix(&prefix).tempdir_in(parent).map_err(in_cache)?;
    let filled = staging.path().join("new");
    fs::create_dir(&filled).map_err(in_cache)?;
    fill(&filled)?;
    if destination.exists() {
        fs::rename(destination, staging.path().join("damaged")).map_err(in_cache)?;
    }
    Ok(fs::rename(&filled, destination).map_err(in_cache)?)
}

/// Replaces a file in one step. An identical one keeps its timestamp, so nothing rebuilds for it.
pub fn write(path: &Path, contents: &[u8]) -> Result<()> {
    write_with_mode(path, contents, 0o666)
}

/// As [`write()`], for a script. No other process can find it there but not yet executable.
pub fn write_executable(path: &Path, contents: &[u8]) -> Result<()> {
    write_with_mode(path, contents, 0o777)
}

fn write_with_mode(path: &Path, contents: &[u8], mode: u32) -> Result<()> {
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        // A device or a pipe must not be replaced by a file; a folder gives the right error.
        return fs::write(path, contents).cannot("write", path);
    }
    let executable = mode & 0o100;
    if fs::read(path).is_ok_and(|old| old == contents)
        && path.metadata().is_ok_and(|old| old.permissions().mode() & executable == executable)
    {
        return Ok(());
    }
    let replace = || -> io::Result<()> {
        // Through a symbolic link, as an ordinary write goes.
        let path = path.canonicalize().unwrap_or_else(|_| path.into());
        fs::create_dir_all(parent_of(&path))?;
        let mut file = tempfile::Builder::new()
            .permissions(fs::Permissions::from_mode(mode))
            .tempfile_in(parent_of(&path))?;
        file.as_file_mut().write_all(contents)?;
        // A network disk may say only now that it is full.
        file.as_file().sync_data()?;
        // Closed first, since a script that is open for writing cannot be run.
        file.into_temp_path().persist(&path)?;
        Ok(())
    };
    replace().cannot("write", path)
}

/// The entries of a folder whose names start with `prefix`, sorted; none if it cannot be read.
pub fn entries_named(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries
        .filter(|entry| entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()))
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    paths
}

fn parent_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A file's size and time, which change when it does.
pub fn identity(file: &Path) -> Option<(u64, std::time::SystemTime)> {
    let metadata = fs::metadata(file).ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}
