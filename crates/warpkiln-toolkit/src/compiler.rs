//! The Rust compiler for the GPU, and the libLLVM inside it.

use crate::{Environment, Error, Result, pins::PINS, settings, store};
use rustc_version::{Version, VersionMeta};
use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    process::Command,
    thread,
};

/// A Rust compiler, with its cargo.
#[derive(Clone, Debug)]
pub struct Compiler {
    pub rustc: PathBuf,
    pub cargo: PathBuf,
    pub sysroot: PathBuf,
    /// The host's compiler, if that is another.
    pub host: Option<Box<Compiler>>,
    pub(crate) version: VersionMeta,
}

impl Compiler {
    /// The one for the GPU: `WARPKILN_RUSTC`, else the host's if Warpkiln is tested with it, else the pinned release.
    pub fn find(env: &Environment) -> Result<Self> {
        let host = Self::of_host(env)?;
        let found = match env.path(settings::RUSTC) {
            Some(chosen) => Self::with_own_cargo(chosen, &host)?.if_supported()?,
            None if host.is_tested() => return Ok(host),
            None => Self::pinned(env, &host)
                .ok_or_else(|| Error::UntestedCompiler { release: host.release() })?,
        };
        let is_another = found.version_line() != host.version_line();
        Ok(Self { host: is_another.then(|| host.into()), ..found })
    }

    /// Takes `RUSTC`, which cargo sets for build scripts, else the `rustc` on the path.
    pub fn of_host(env: &Environment) -> Result<Self> {
        let locate = |variable, name: &str| match env.get(variable) {
            Some(value) if Path::new(value).components().count() > 1 => env.path(variable),
            Some(value) => env.program(&value.to_string_lossy()).or(Some(value.into())),
            None => env.program(name),
        };
        Self::at(
            locate("RUSTC", "rustc").unwrap_or("rustc".into()),
            locate("CARGO", "cargo").unwrap_or("cargo".into()),
        )
    }

    /// From rustup, which keeps its toolchains side by side, or from `warpkiln setup`.
    fn pinned(env: &Environment, host: &Self) -> Option<Self> {
        let of_rustup =
            host.sysroot.with_file_name(format!("{}-{}", PINS.rust.stable, host.version.host));
        let places = [Some(of_rustup), env.cache().ok().map(|cache| pinned_install(&cache))];
        places.into_iter().flatten().find_map(|folder| Self::pinned_in(&folder))
    }

    pub(crate) fn pinned_in(folder: &Path) -> Option<Self> {
        let [rustc, cargo] = ["bin/rustc", "bin/cargo"].map(|program| folder.join(program));
        let found = cargo.is_file().then(|| Self::at(rustc, cargo))?.ok();
        found.filter(|found| found.release() == PINS.rust.stable)
    }

    /// A newer cargo may pass flags that an older rustc does not know.
    fn with_own_cargo(rustc: PathBuf, host: &Self) -> Result<Self> {
        let beside = Some(rustc.with_file_name("cargo")).filter(|cargo| cargo.is_file());
        Self::at(rustc, beside.unwrap_or(host.cargo.clone()))
    }

    fn at(named: PathBuf, cargo: PathBuf) -> Result<Self> {
        let bad = |reason| Error::BadCompiler { rustc: named.clone(), reason };
        // Together, since starting rustc is much of a build that has nothing to do.
        let (version, sysroot) = thread::scope(|scope| {
            let sysroot = scope.spawn(|| stdout_of(&named, "--print=sysroot"));
            (stdout_of(&named, "-vV"), sysroot.join().expect("it does not panic"))
        });
        let version = rustc_version::version_meta_for(&version.map_err(bad)?);
        let version = version.map_err(|cause| bad(cause.to_string()))?;
        let sysroot = PathBuf::from(sysroot.map_err(bad)?.trim_end());

        // rustup's proxies choose a toolchain by working folder, and device builds run in another.
        let past_proxy = |path: PathBuf, name| {
            let real = sysroot.join("bin").join(name);
            if path.with_file_name("rustup").exists() && real.is_file() { real } else { path }
        };
        let (rustc, cargo) = (past_proxy(named, "rustc"), past_proxy(cargo, "cargo"));
        Ok(Self { rustc, cargo, sysroot, host: None, version })
    }

    fn is_tested(&self) -> bool {
        let pinned_nightly = &PINS.rust.nightly;
        // A nightly states the date of its last commit, which is a little before its own.
        let is_pinned_nightly = self.version.commit_date.as_ref().is_some_and(|date| {
            date <= pinned_nightly
                && date.get(.."YYYY-MM".len()) == pinned_nightly.get(.."YYYY-MM".len())
        });
        self.is_supported()
            && series(&self.version.semver) <= pinned_series(&PINS.rust.newest)
            && (self.version.semver.pre.is_empty() || is_pinned_nightly)
    }

    fn is_supported(&self) -> bool {
        series(&self.version.semver) >= pinned_series(&PINS.rust.stable)
            && (self.version.llvm_version.as_ref())
                .is_some_and(|llvm| PINS.rust.llvm.contains(&llvm.major))
    }

    fn if_supported(self) -> Result<Self> {
        match self.is_supported() {
            true => Ok(self),
            false => Err(Error::UnsupportedCompiler {
                release: self.release(),
                llvm: self.llvm_version(),
            }),
        }
    }

    /// The host's compiler, which may be this one.
    pub fn for_host(&self) -> &Self {
        self.host.as_deref().unwrap_or(self)
    }

    /// Such as `1.95.0` or `1.95.0-nightly`.
    pub fn release(&self) -> String {
        self.version.semver.to_string()
    }

    /// The target that it compiles for by default.
    pub fn triple(&self) -> &str {
        &self.version.host
    }

    /// What `rustc --version` prints. Compilers that agree on it can read each other's libraries.
    pub fn version_line(&self) -> &str {
        &self.version.short_version_string
    }

    /// Such as `22.1`.
    pub fn llvm_version(&self) -> String {
        self.version.llvm_version.as_ref().map(ToString::to_string).unwrap_or_default()
    }

    /// The shared library that this compiler generates code with.
    pub fn libllvm(&self, env: &Environment) -> Result<PathBuf> {
        // A rustup toolchain also has a linker script with such a name.
        let bundled = || {
            let candidates = store::entries_named(&self.sysroot.join("lib"), "libLLVM");
            candidates.into_iter().find(|path| is_elf(path))
        };
        env.path(settings::LIBLLVM)
            .or_else(bundled)
            .or_else(|| self.system_libllvm())
            .ok_or_else(|| Error::NoLlvm(self.sysroot.clone()))
    }

    /// A distribution's rustc links the system's LLVM; the dynamic loader says which.
    fn system_libllvm(&self) -> Option<PathBuf> {
        let mut rustc = Command::new(self.sysroot.join("bin/rustc"));
        let output = rustc.env("LD_TRACE_LOADED_OBJECTS", "1").output().ok()?;
        String::from_utf8_lossy(&output.stdout).lines().find_map(|line| {
            let (_, resolved) = line.trim().strip_prefix("libLLVM")?.split_once(" => ")?;
            Some(resolved.rsplit_once(" (")?.0.into())
        })
    }
}

/// Where `warpkiln setup` puts the pinned release.
pub(crate) fn pinned_install(cache: &Path) -> PathBuf {
    cache.join(format!("rust-{}-{}", PINS.rust.stable, std::env::consts::ARCH))
}

fn series(release: &Version) -> (u64, u64) {
    (release.major, release.minor)
}

fn pinned_series(release: &str) -> (u64, u64) {
    series(&Version::parse(release).expect("a pinned release is a version"))
}

fn stdout_of(program: &Path, argument: &str) -> Result<String, String> {
    // With RUSTC_BOOTSTRAP=-1 a nightly describes itself as stable.
    let output = Command::new(program).arg(argument).env_remove("RUSTC_BOOTSTRAP").output();
    let output = output.map_err(|cause| cause.to_string())?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).trim().into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

fn is_elf(path: &Path) -> bool {
    let mut magic = [0; 4];
    File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == *b"\x7fELF"
}
