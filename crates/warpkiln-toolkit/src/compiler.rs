//! The Rust compiler in use, and the libLLVM inside it.

use crate::{Environment, Error, Result, pins::PINS, settings, store};
use rustc_version::{Version, VersionMeta};
use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    process::Command,
    thread,
};

/// A Rust compiler whose LLVM the back end can use.
#[derive(Clone, Debug)]
pub struct Compiler {
    pub rustc: PathBuf,
    pub cargo: PathBuf,
    pub sysroot: PathBuf,
    pub(crate) version: VersionMeta,
}

impl Compiler {
    /// Takes `RUSTC`, which cargo sets for build scripts, else the `rustc` on the path.
    pub fn find(env: &Environment) -> Result<Self> {
        let locate = |variable, name: &str| match env.get(variable) {
            Some(value) if Path::new(value).components().count() > 1 => env.path(variable),
            Some(value) => env.program(&value.to_string_lossy()).or(Some(value.into())),
            None => env.program(name),
        };
        let named = locate("RUSTC", "rustc").unwrap_or("rustc".into());
        let bad = |reason| Error::BadCompiler { rustc: named.clone(), reason };
        // Together, since starting rustc is much of a build that has nothing to do.
        let (version, sysroot) = thread::scope(|scope| {
            let sysroot = scope.spawn(|| stdout_of(&named, "--print=sysroot"));
            (stdout_of(&named, "-vV"), sysroot.join().expect("it does not panic"))
        });
        let version = rustc_version::version_meta_for(&version.map_err(bad)?);
        let version = version.map_err(|cause| bad(cause.to_string()))?;
        check_supported(&version)?;
        let sysroot = PathBuf::from(sysroot.map_err(bad)?.trim_end());

        // rustup's proxies choose a toolchain by working folder, and device builds run in another.
        let past_proxy = |path: PathBuf, name| {
            let real = sysroot.join("bin").join(name);
            if path.with_file_name("rustup").exists() && real.is_file() { real } else { path }
        };
        let cargo = past_proxy(locate("CARGO", "cargo").unwrap_or("cargo".into()), "cargo");
        Ok(Self { rustc: past_proxy(named, "rustc"), cargo, sysroot, version })
    }

    /// Such as `1.95.0` or `1.95.0-nightly`.
    pub fn release(&self) -> String {
        self.version.semver.to_string()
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

fn check_supported(version: &VersionMeta) -> Result<()> {
    let oldest = Version::parse(&PINS.rust.stable).expect("the pinned release is a version");
    let llvm = version.llvm_version.as_ref();
    let new_enough = (version.semver.major, version.semver.minor) >= (oldest.major, oldest.minor);
    if new_enough && llvm.is_some_and(|llvm| llvm.major == PINS.rust.llvm) {
        return Ok(());
    }
    Err(Error::UnsupportedCompiler {
        release: version.semver.to_string(),
        llvm: llvm.map_or("of an unknown version".into(), ToString::to_string),
    })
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
