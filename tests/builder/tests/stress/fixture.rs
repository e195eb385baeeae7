//! A small kernel crate with a target folder of its own.

use std::{
    cell::Cell,
    fs,
    ops::Deref,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};
use test_support::{Project, bare_kernel, manifest, succeeds, toolkit};
use warpkiln_toolkit::{Compiler, Environment, settings};

pub struct Fixture {
    project: Project,
    /// What the kernel in `kernels/` stores.
    value: Cell<u32>,
}

impl Deref for Fixture {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl Fixture {
    pub fn new() -> Self {
        let fixture = Self { project: Project::empty(), value: Cell::new(7_000_000) };
        fixture.set_manifest("");
        fixture.edit();
        fixture
    }

    pub fn set_manifest(&self, rest: &str) {
        self.write("kernels/Cargo.toml", manifest("kernels", &format!("[workspace]\n{rest}")));
    }

    /// Changes the kernel, so that stale PTX cannot pass.
    pub fn edit(&self) {
        self.value.set(self.value.get() + 1);
        self.write("kernels/src/lib.rs", bare_kernel(&format!("*out = {}", self.value.get())));
    }

    /// Builds `kernels/` into `out/out.ptx`, with `target/` as the target folder.
    pub fn build(&self) -> Command {
        let mut command = test_support::warpkiln();
        command.args(["build", "--manifest-path", "kernels", "--out", "out/out.ptx"]);
        command.current_dir(self.path("")).env("CARGO_TARGET_DIR", self.path("target"));
        command
    }

    pub fn ptx(&self) -> String {
        self.read("out/out.ptx")
    }

    #[track_caller]
    pub fn assert_current(&self, ptx: &str) {
        assert_stores(ptx, self.value.get());
    }

    /// The command succeeds and writes the PTX of the source as it now is, which is returned.
    #[track_caller]
    pub fn builds(&self, command: &mut Command) -> String {
        succeeds(command);
        self.assert_current(&self.ptx());
        self.ptx()
    }

    /// As [`Self::build`], with `cache` as the cache and no sysroot given.
    pub fn build_with_cache(&self, cache: impl AsRef<Path>) -> Command {
        // Checking it is slow. Under this variable's name, builds check it only if they need it.
        static RUST_SRC: LazyLock<PathBuf> =
            LazyLock::new(|| compiler().rust_src(&Environment::current()).unwrap());
        let mut command = self.build();
        command
            .env(settings::CACHE, cache.as_ref())
            .env(settings::TOOLKIT, toolkit().root)
            .env("RUST_SRC_PATH", &*RUST_SRC)
            .env_remove(settings::RUST_SRC)
            .env_remove(settings::SYSROOT);
        command
    }

    /// A rustc that copies the sysroot's crates in place of compiling them, and logs each in
    /// `sysroot.log`. After each it runs the shell code in `AFTER_SYSROOT_CRATE`, with `$name` and `$file`.
    pub fn quick_rustc(&self) -> PathBuf {
        let sysroot = cuda_builder::sysroot::ensure(&Environment::current(), &compiler()).unwrap();
        let body = format!(
            r#"case "$*" in *-Zforce-unstable-if-unmarked*) ;; *) exec '{rustc}' "$@" ;; esac
while [ $# -gt 1 ]; do
    case $1 in --crate-name) name=$2 ;; --out-dir) file=$2/lib$name.rlib ;; esac
    shift
done
echo "$name" >> '{log}'
LC_ALL=C cat '{sysroot}'/lib/rustlib/*/lib/"lib$name.rlib" > "$file" || exit
eval "$AFTER_SYSROOT_CRATE""#,
            rustc = compiler().rustc.display(),
            log = self.path("sysroot.log").display(),
            sysroot = sysroot.display(),
        );
        self.write_script("quick-rustc", &body)
    }

    /// By [`Self::quick_rustc`].
    pub fn assert_sysroot_was_built_once(&self) {
        let log = self.read("sysroot.log");
        for name in ["core", "alloc", "std"] {
            assert_eq!(log.lines().filter(|&line| line == name).count(), 1, "{log}");
        }
    }

    /// With the cache in `home`. cargo keeps its own, which has the crates that `std` is built from.
    pub fn build_at_home(&self, home: &Path) -> Command {
        let usual = || std::env::home_dir().unwrap().join(".cargo");
        let cargo_home = std::env::var_os("CARGO_HOME").map_or_else(usual, PathBuf::from);
        let mut build = self.build_with_cache("");
        build.env_remove("XDG_CACHE_HOME").env("HOME", home).env("CARGO_HOME", cargo_home);
        build
    }

    pub fn remove(&self, relative: &str) {
        fs::remove_dir_all(self.path(relative)).unwrap();
    }
}

pub fn compiler() -> Compiler {
    Compiler::find(&Environment::current()).unwrap()
}

#[track_caller]
pub fn assert_stores(ptx: &str, value: u32) {
    let is_whole = ptx.contains(".entry store(") && ptx.trim_end().ends_with('}');
    assert!(is_whole && ptx.contains(&format!(" {value};")), "{value} is not stored by:\n{ptx}");
}

/// `command`, started by `wrapper`.
pub fn through(wrapper: &[&str], command: &Command) -> Command {
    let words = wrapper.iter().map(AsRef::as_ref).chain([command.get_program()]);
    let mut words = words.chain(command.get_args());
    let mut wrapped = Command::new(words.next().unwrap());
    wrapped.args(words).current_dir(command.get_current_dir().unwrap_or(Path::new(".")));
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => wrapped.env(name, value),
            None => wrapped.env_remove(name),
        };
    }
    wrapped
}
