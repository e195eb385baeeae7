//! Reads the host's /etc/ld.so.cache, which a loader from Nix ignores.
//!
//! The layout is `cache_file_new` of glibc's dl-cache.h.

use std::{
    ffi::{CStr, OsStr},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

const MAGIC: &[u8] = b"glibc-ld.so.cache1.1";
const HEADER_BYTES: usize = 48;
const ENTRY_BYTES: usize = 24;

/// The paths that `prefix`/etc/ld.so.cache lists for the library `name`, in order and below `root`.
pub fn paths(prefix: &Path, root: &Path, name: &str) -> Vec<PathBuf> {
    let cache = std::fs::read(prefix.join("etc/ld.so.cache")).unwrap_or_default();
    listed(&cache, name)
        .iter()
        .map(|path| root.join(path.strip_prefix("/").unwrap_or(path)))
        .collect()
}

/// A damaged cache lists none.
fn listed(cache: &[u8], name: &str) -> Vec<PathBuf> {
    // Before glibc 2.32 an older table came first. String offsets count from this header.
    let Some(start) = cache.windows(MAGIC.len()).position(|window| window == MAGIC) else {
        return Vec::new();
    };
    let cache = &cache[start..];
    let number =
        |offset: usize| Some(u32::from_ne_bytes(*cache.get(offset..)?.first_chunk()?) as usize);
    let text =
        |offset| Some(CStr::from_bytes_until_nul(cache.get(number(offset)?..)?).ok()?.to_bytes());
    (0..number(MAGIC.len()).unwrap_or(0))
        .map(|index| HEADER_BYTES + index * ENTRY_BYTES)
        .map_while(|entry| Some((text(entry + 4)?, text(entry + 8)?)))
        .filter(|(key, _)| *key == name.as_bytes())
        .map(|(_, path)| OsStr::from_bytes(path).into())
        .collect()
}
