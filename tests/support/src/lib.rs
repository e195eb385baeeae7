//! Throwaway projects, built by the real `warpkiln` program.

pub mod directives;
pub mod library;

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};
use tempfile::TempDir;
use warpkiln_abi::{
    kernel::ONE_POINTER,
    symbols::{KERNEL, KERNEL_BODY, KERNEL_CALLER},
};
use warpkiln_toolkit::{Environment, Toolkit, store};

pub const STORE_KERNEL: &str =
    "#[cuda_std::kernel]\npub fn store(out: &mut u32) {\n    *out = 1234567;\n}\n";

/// What `#[kernel]` makes of a kernel `store(out: &mut u32)`. Without `cuda_std` and its macros, a
/// build from nothing takes under a second.
pub fn bare_kernel(body: &str) -> String {
    format!(
        r#"#[unsafe(export_name = "{KERNEL_BODY}store")]
#[inline(never)]
fn store(out: &mut u32) {{ {body} }}
#[unsafe(export_name = "{KERNEL_CALLER}store")]
unsafe fn call(out: *const &mut u32) {{ store(unsafe {{ out.read() }}) }}
#[unsafe(export_name = "{KERNEL}store")]
static DESCRIPTOR: [u64; {}] = {ONE_POINTER:?};
"#,
        ONE_POINTER.len()
    )
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

/// The `warpkiln` program of the package whose tests are running.
pub fn program() -> PathBuf {
    let mut programs =
        env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("CARGO_BIN_EXE_"));
    programs
        .next()
        .expect("cargo names a package's program to its tests; run them with `cargo test`")
        .1
        .into()
}

/// The outer build's, so that all projects share their dependencies.
pub fn target_folder() -> PathBuf {
    program().ancestors().nth(2).unwrap().into()
}

pub fn toolkit() -> Toolkit {
    Toolkit::find(&Environment::current()).unwrap_or_else(|error| panic!("{error}"))
}

pub fn warpkiln() -> Command {
    let mut command = Command::new(program());
    command
        .env("CARGO_TARGET_DIR", target_folder())
        .env("CARGO_NET_OFFLINE", "true")
        .env_remove("WARPKILN_ARCH");
    command
}

/// Plain cargo, in the project's folder.
pub fn cargo_in(project: &Project, subcommand: &str) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.arg(subcommand).current_dir(project.path(""));
    cargo.env("CARGO_NET_OFFLINE", "true").env("CARGO_TARGET_DIR", target_folder());
    cargo
}

/// A dependency line for one of this repository's crates.
pub fn ours(name: &str) -> String {
    format!("{name} = {{ path = {:?} }}\n", repository().join("crates").join(name))
}

/// The table that a host program's manifest needs, so that `cust` builds without a toolkit.
pub fn patch() -> String {
    format!("[patch.crates-io]\n{}", ours("find_cuda_helper"))
}

pub fn manifest(name: &str, rest: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.0.0\"\nedition = \"2024\"\n{rest}")
}

pub struct Project(TempDir);

impl Project {
    /// Its path has a space and an accent, as users' do.
    pub fn empty() -> Self {
        let project = Self(tempfile::Builder::new().prefix("warpkiln é ").tempdir().unwrap());
        // The same versions as the repository, which are therefore downloaded already.
        project.write("Cargo.lock", fs::read_to_string(repository().join("Cargo.lock")).unwrap());
        project
    }

    /// A kernel crate, with `dependencies` beside `cuda_std`.
    pub fn kernels(name: &str, dependencies: &str, source: &str) -> Self {
        let project = Self::empty();
        let rest = format!(
            "[lib]\ncrate-type = [\"cdylib\", \"rlib\"]\n[workspace]\n[dependencies]\n{}{dependencies}",
            ours("warpkiln-std")
        );
        project.write("Cargo.toml", manifest(name, &rest));
        project.write("src/lib.rs", source);
        project
    }

    /// A one-crate program with no source yet, and `dependencies` beside `warpkiln`.
    pub fn program(name: &str, dependencies: &str) -> Self {
        let (project, path) = (Self::empty(), repository().join("crates/warpkiln"));
        let warpkiln = format!(
            "warpkiln = {{ path = {path:?}, default-features = false, features = [\"compiler\"] }}"
        );
        let profile = "[profile.dev.package.warpkiln-backend]\nopt-level = 1";
        let rest = format!("[workspace]\n{profile}\n[dependencies]\n{warpkiln}\n{dependencies}");
        project.write("Cargo.toml", manifest(name, &rest));
        project
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), contents).unwrap();
    }

    /// A library in the folder `name`. `rest` follows its `[package]`.
    pub fn write_crate(&self, name: &str, rest: &str, source: &str) {
        self.write(&format!("{name}/Cargo.toml"), manifest(name, rest));
        self.write(&format!("{name}/src/lib.rs"), source);
    }

    pub fn write_script(&self, relative: &str, body: &str) -> PathBuf {
        let script = format!("#!/bin/sh\n{body}\n");
        store::write_executable(&self.path(relative), script.as_bytes()).unwrap();
        self.path(relative)
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    /// `warpkiln build --out out.ptx`, in the project's folder.
    pub fn build(&self) -> Command {
        let mut command = warpkiln();
        command.current_dir(self.0.path()).args(["build", "--out", "out.ptx"]);
        command
    }
}

fn text(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into()
}

/// Everything that the command printed.
#[track_caller]
pub fn succeeds(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", text(&output));
    text(&output)
}

/// The command ends with an error of its own, not a crash, and prints each of `parts`.
#[track_caller]
pub fn fails_saying(command: &mut Command, parts: &[&str]) -> String {
    let output = command.output().unwrap();
    let text = text(&output);
    assert!(matches!(output.status.code(), Some(1 | 2)), "{}\n{text}", output.status);
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
    text
}
