//! The supported compilers and toolkits other than the defaults.

use crate::workspace::Workspace;
use anyhow::{Context, Result};
use std::{ffi::OsString, path::PathBuf};
use warpkiln_toolkit::{Compiler, Environment, pins::PINS, settings, setup};
use xshell::cmd;

/// What the environment may have chosen, which must not hide a toolchain's own choice.
const RUST_SETTINGS: [&str; 4] =
    [settings::RUSTC, settings::SYSROOT, settings::RUST_SRC, settings::LIBLLVM];

pub struct Toolchain {
    pub name: String,
    pub variables: Vec<(&'static str, OsString)>,
    /// Its PTX is newer than the default toolkit's driver can load.
    pub needs_cubins: bool,
}

impl Toolchain {
    /// The oldest and the newest CUDA, the newest Rust, and the newest LLVM. Installs them if need be.
    pub fn others(workspace: &Workspace) -> Result<Vec<Self>> {
        let mut toolchains = Vec::new();
        for release in [PINS.cuda.oldest(), PINS.cuda.newest()] {
            let variables =
                vec![(settings::CUDA, release.to_string().into()), (settings::TOOLKIT, "".into())];
            let toolchain = Self {
                name: format!("cuda-{release}"),
                variables,
                needs_cubins: release > PINS.cuda.default,
            };
            setup::ensure_toolkit(&toolchain.environment())?;
            toolchains.push(toolchain);
        }
        let (release, programs) = (&PINS.rust.newest, rust_programs(workspace, &PINS.rust.newest)?);
        let mut variables = vec![
            ("RUSTC", programs.join("rustc").into()),
            ("CARGO", programs.join("cargo").into()),
        ];
        variables.extend(RUST_SETTINGS.map(|name| (name, "".into())));
        let toolchain = Self { name: format!("rust-{release}"), variables, needs_cubins: false };
        setup::ensure_rust_src(
            &toolchain.environment(),
            &Compiler::find(&toolchain.environment())?,
        )?;
        toolchains.push(toolchain);

        // No tested Rust has it yet, but it reads an older one's bitcode.
        let llvm = PINS.rust.llvm.last().context("an LLVM is pinned")?;
        let (name, file) = (format!("llvm-{llvm}"), format!("lib/libLLVM.so.{llvm}.1"));
        let library = workspace.with_micromamba(&name, &file, &[format!("libllvm{llvm}")])?;
        toolchains.push(Self {
            name,
            variables: vec![(settings::LIBLLVM, library.into())],
            needs_cubins: false,
        });
        Ok(toolchains)
    }

    /// The folder with the programs of a real Rust that Warpkiln does not compile kernels with. No newer stable one can be
    /// pinned yet, so the crates that a program depends on must build with this older one.
    pub fn untested_rust(workspace: &Workspace) -> Result<PathBuf> {
        rust_programs(workspace, "1.94.0")
    }

    /// For `cargo test --config`: the test programs stay as they were built, and compile their kernels
    /// with this toolchain.
    pub fn as_test_runner(&self) -> String {
        let settings =
            self.variables.iter().map(|(name, value)| format!("{name}={}", value.display()));
        let words: Vec<_> = ["env".into()].into_iter().chain(settings).collect();
        format!("target.'cfg(target_os = \"linux\")'.runner={}", serde_json::json!(words))
    }

    fn environment(&self) -> Environment {
        self.variables
            .iter()
            .fold(Environment::current(), |env, (name, value)| env.with(name, value))
    }
}

/// The folder with that release's `rustc`: rustup's if it has one, else conda-forge's.
fn rust_programs(workspace: &Workspace, release: &str) -> Result<PathBuf> {
    let rustup = cmd!(workspace.shell, "rustup which --toolchain {release} rustc")
        .env("RUSTUP_AUTO_INSTALL", "0");
    let library = format!("rust-std-{}-unknown-linux-gnu={release}", std::env::consts::ARCH);
    let packages = ["--no-deps".into(), format!("rust={release}"), library];
    let rustc = rustup.ignore_stderr().read().map(PathBuf::from);
    let program = rustc
        .or_else(|_| workspace.with_micromamba(&format!("rust-{release}"), "bin/cargo", &packages));
    let program = program.with_context(|| {
        format!("Rust {release} is needed; `rustup toolchain install {release}` gets it too")
    })?;
    Ok(program.with_file_name(""))
}
