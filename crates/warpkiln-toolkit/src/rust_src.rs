//! Finding the standard library's source, and checking that it is this compiler's.

use crate::{Compiler, Environment, Error, Result, settings, store};
use md5::{Digest, Md5};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// Where a toolchain, or a conda prefix, keeps the `library` folder.
pub(crate) const LIBRARY_IN_PREFIX: &str = "lib/rustlib/src/rust/library";

/// The files of core that are tied most closely to one compiler.
const WITNESSES: [&str; 4] =
    ["core/src/lib.rs", "core/src/intrinsics/mod.rs", "core/src/marker.rs", "core/src/ptr/mod.rs"];

impl Compiler {
    /// The `library` folder of this compiler's rust-src: from `WARPKILN_RUST_SRC`, else what
    /// `warpkiln setup` installed, else the toolchain's own or a conda environment's.
    pub fn rust_src(&self, env: &Environment) -> Result<PathBuf> {
        if let Some(path) = env.path(settings::RUST_SRC) {
            let mut spellings = ["library", "rust/library", LIBRARY_IN_PREFIX]
                .map(|inner| path.join(inner))
                .into_iter();
            return self
                .checked_rust_src(spellings.find(|library| library.is_dir()).unwrap_or(path));
        }
        let places = [
            env.cache().ok().map(|cache| self.rust_src_install(&cache).join("library")),
            Some(self.sysroot.join(LIBRARY_IN_PREFIX)),
            env.path("RUST_SRC_PATH"),
            env.path("CONDA_PREFIX").map(|prefix| prefix.join(LIBRARY_IN_PREFIX)),
        ];
        let mut first_mismatch = None;
        for library in places.into_iter().flatten().filter(|library| library.is_dir()) {
            match self.checked_rust_src(library) {
                Ok(library) => return Ok(library),
                Err(mismatch) => first_mismatch = first_mismatch.or(Some(mismatch)),
            }
        }
        Err(first_mismatch.unwrap_or(Error::NoRustSrc { release: self.release() }))
    }

    /// Where `warpkiln setup` puts this compiler's rust-src.
    pub(crate) fn rust_src_install(&self, cache: &Path) -> PathBuf {
        cache.join(format!("rust-src-{}", self.release()))
    }

    /// rust-src states no version. But the host's prebuilt core records the MD5 of each file that it
    /// was compiled from, so the sources can be compared with those.
    pub(crate) fn checked_rust_src(&self, library: PathBuf) -> Result<PathBuf> {
        let host_libraries = self.sysroot.join("lib/rustlib").join(&self.version.host).join("lib");
        let prebuilt: Vec<_> = store::entries_named(&host_libraries, "libcore-")
            .iter()
            .filter_map(|path| fs::read(path).ok())
            .collect();
        let fault = WITNESSES.iter().find_map(|file| {
            let Ok(source) = fs::read(library.join(file)) else {
                return Some(format!("it has no {file}"));
            };
            let digest = Md5::digest(source);
            let known = prebuilt.iter().any(|core| memchr::memmem::find(core, &digest).is_some());
            (!known).then(|| format!("its {file} is not the one that the compiler was built with"))
        });
        match fault {
            None => Ok(library),
            Some(reason) => {
                Err(Error::RustSrcMismatch { path: library, release: self.release(), reason })
            }
        }
    }
}
