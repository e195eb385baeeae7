//! Which libcuda glibc's loader would give a program, worked out by the rules of ld.so(8) without
//! running it.

use crate::{
    Candidate, LIBCUDA_SETTING, Origin, Verdict,
    elf::Dynamic,
    ld_cache,
    search::{LIBCUDA, system_folders},
};
use std::{
    collections::HashSet,
    env, fs,
    path::{Path, PathBuf},
};

/// What the loader goes by, as a value so that any machine's layout can be tested.
#[derive(Clone, Debug)]
pub struct Loader {
    /// Stands for `/`, for the loader's cache and its default folders.
    pub root: PathBuf,
    /// The files of `LD_PRELOAD`.
    pub preload: Vec<PathBuf>,
    /// The folders of `LD_LIBRARY_PATH`.
    pub library_path: Vec<PathBuf>,
}

/// The loader's search for libcuda.so.1 on behalf of one program.
#[derive(Clone, Debug)]
pub struct Lookup {
    /// The program or library that asks for it, if any mentions it.
    pub asked_by: Option<PathBuf>,
    /// The program has this crate in it, so it makes its own search and ignores the loader's.
    pub searches_itself: bool,
    /// The program has Nix's loader, which reads neither the host's cache nor its folders.
    pub has_nix_loader: bool,
    /// Every place, in the loader's order.
    pub candidates: Vec<Candidate>,
}

impl Lookup {
    /// Where the loader stops.
    pub fn chosen(&self) -> Option<&Candidate> {
        first_loadable(&self.candidates)
    }
}

fn first_loadable(candidates: &[Candidate]) -> Option<&Candidate> {
    candidates.iter().find(|candidate| {
        matches!(candidate.verdict, Verdict::Driver | Verdict::Stub | Verdict::Unusable(_))
    })
}

/// An object, then each that led to its being loaded, ending with the program.
type Chain = Vec<Dynamic>;

impl Loader {
    /// As this process's children would find it.
    pub fn current() -> Self {
        let entries = |name, separators: [char; 2]| {
            let value = env::var_os(name).unwrap_or_default();
            let value = value.to_string_lossy();
            if value.is_empty() {
                Vec::new()
            } else {
                value.split(separators).map(PathBuf::from).collect()
            }
        };
        Self {
            root: "/".into(),
            preload: entries("LD_PRELOAD", [':', ' ']),
            library_path: entries("LD_LIBRARY_PATH", [':', ';']),
        }
    }

    /// For a program of this distribution's with no search paths of its own.
    pub fn lookup_for_any(&self) -> Lookup {
        let standard = if cfg!(target_arch = "aarch64") {
            "lib/ld-linux-aarch64.so.1"
        } else {
            "lib64/ld-linux-x86-64.so.2"
        };
        let chain = [Dynamic { interpreter: Some(self.root.join(standard)), ..Dynamic::default() }];
        Lookup {
            asked_by: None,
            searches_itself: false,
            has_nix_loader: nix_glibc(&chain).is_some(),
            candidates: self.candidates(&chain),
        }
    }

    /// For the program in this file; `None` if it is not 64-bit ELF.
    pub fn lookup(&self, program: &Path) -> Option<Lookup> {
        let chains = self.chains(Dynamic::read(program)?);
        let mentions = |file: &Path, text: &str| {
            fs::read(file)
                .is_ok_and(|bytes| memchr::memmem::find(&bytes, text.as_bytes()).is_some())
        };
        // The runtime opens the driver by name, so a dependency entry is not the only way to ask.
        let needing =
            chains.iter().find(|chain| chain[0].needed.iter().any(|name| name == LIBCUDA));
        let asking =
            needing.or_else(|| chains.iter().find(|chain| mentions(&chain[0].path, LIBCUDA)));
        Some(Lookup {
            asked_by: asking.map(|chain| chain[0].path.clone()),
            searches_itself: needing.is_none() && mentions(program, LIBCUDA_SETTING),
            has_nix_loader: nix_glibc(&chains[0]).is_some(),
            candidates: self.candidates(asking.unwrap_or(&chains[0])),
        })
    }

    /// Whether the program or any of its libraries would get something other than `driver`.
    pub fn could_miss(&self, program: &Path, driver: &Path) -> bool {
        let is_other =
            |found: &Candidate| found.path.canonicalize().ok() != driver.canonicalize().ok();
        let chains = self.chains(Dynamic::read(program).unwrap_or_default());
        chains.iter().any(|chain| first_loadable(&self.candidates(chain)).is_some_and(is_other))
    }

    /// The program and everything that it needs, breadth first as the loader goes.
    fn chains(&self, program: Dynamic) -> Vec<Chain> {
        let (mut chains, mut seen, mut next) =
            (vec![vec![program]], HashSet::from([LIBCUDA.to_owned()]), 0);
        while let Some(chain) = chains.get(next).cloned() {
            next += 1;
            for name in chain[0].needed.iter().filter(|&name| seen.insert(name.clone())) {
                let found = self
                    .places(&chain, name)
                    .into_iter()
                    .find_map(|(path, _)| Dynamic::read(&path));
                chains.extend(found.map(|library| [vec![library], chain.clone()].concat()));
            }
        }
        chains
    }

    fn candidates(&self, chain: &[Dynamic]) -> Vec<Candidate> {
        let is_libcuda = |file: &&PathBuf| {
            file.file_name().is_some_and(|name| name.to_string_lossy().starts_with("libcuda.so"))
        };
        // A bare name is searched for like any other.
        let preloaded =
            self.preload.iter().filter(is_libcuda).filter(|file| file.components().count() > 1);
        let places = preloaded
            .map(|file| (file.clone(), Origin::Preload))
            .chain(self.places(chain, LIBCUDA));
        Candidate::examine(places).collect()
    }

    fn places(&self, chain: &[Dynamic], name: &str) -> Vec<(PathBuf, Origin)> {
        let mut places = Vec::new();
        let mut add = |folders: &[PathBuf], origin| {
            places.extend(folders.iter().map(|folder| (folder.join(name), origin)))
        };
        if chain[0].runpath.is_none() {
            chain.iter().for_each(|object| add(&object.rpath, Origin::Rpath));
        }
        add(&self.library_path, Origin::LibraryPath);
        add(chain[0].runpath.as_deref().unwrap_or_default(), Origin::Runpath);

        let (prefix, defaults) = match nix_glibc(chain) {
            Some(glibc) => (glibc.clone(), vec![glibc.join("lib")]),
            None => (self.root.clone(), system_folders(&self.root)),
        };
        places.extend(
            ld_cache::paths(&prefix, &self.root, name)
                .into_iter()
                .map(|path| (path, Origin::LoaderCache)),
        );
        places.extend(defaults.into_iter().map(|folder| (folder.join(name), Origin::SystemFolder)));
        places
    }
}

/// The store path of the program's loader, if it has one.
fn nix_glibc(chain: &[Dynamic]) -> Option<PathBuf> {
    let named = chain.last()?.interpreter.as_ref()?;
    let resolved = named.canonicalize().unwrap_or(named.clone());
    resolved
        .ancestors()
        .find(|folder| folder.parent().is_some_and(|store| store.ends_with("nix/store")))
        .map(Into::into)
}
