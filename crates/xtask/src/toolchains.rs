//! The supported compilers and toolkits other than the defaults.

use crate::workspace::{Workspace, run};
use anyhow::{Context, Result};
use std::{ffi::OsString, path::PathBuf, process::Command};
use warpkiln_toolkit::{Compiler, Environment, pins::PINS, settings, setup};

/// What the environment may have chosen, which must not hide a toolchain's own choice.
const RUST_SETTINGS: [&str; 3] = [settings::SYSROOT, settings::RUST_SRC, settings::LIBLLVM];

pub struct Toolchain {
    pub name: String,
    pub variables: Vec<(&'static str, OsString)>,
    /// Its PTX is newer than the default toolkit's driver can load.
    pub needs_cubins: bool,
}

impl Toolchain {
    /// The oldest and the newest CUDA, and the newest Rust. Installs them if need be.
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
        Ok(toolchains)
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
    let mut rustup = Command::new("rustup");
    rustup.args(["which", "--toolchain", release, "rustc"]).env("RUSTUP_AUTO_INSTALL", "0");
    if let Some(output) = rustup.output().ok().filter(|output| output.status.success()) {
        return Ok(PathBuf::from(String::from_utf8(output.stdout)?.trim_end()).with_file_name(""));
    }
    let prefix = workspace.target.join(format!("rust-{release}"));
    if !prefix.join("bin/cargo").exists() {
        let mut micromamba = Command::new("micromamba");
        micromamba.args([
            "create",
            "--yes",
            "--quiet",
            "--no-deps",
            "--override-channels",
            "--channel=conda-forge",
        ]);
        let library = format!("rust-std-{}-unknown-linux-gnu={release}", std::env::consts::ARCH);
        run(micromamba.arg("--prefix").arg(&prefix).args([format!("rust={release}"), library]))
            .with_context(|| {
                format!(
                    "Rust {release} is needed; `rustup toolchain install {release}` gets it too"
                )
            })?;
    }
    Ok(prefix.join("bin"))
}
