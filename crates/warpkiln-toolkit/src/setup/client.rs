//! How to ask each package client for a package, leaving the user's environments as they are.

use crate::{Environment, pins::CudaPin, store};
use std::{
    fmt,
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(10);

pub(super) enum Package<'a> {
    Cuda(&'a CudaPin),
    RustSrc(&'a str),
    /// The compiler, cargo, clippy and rust-src.
    Rust(&'a str),
}

impl Package<'_> {
    fn version(&self) -> &str {
        match self {
            Self::Cuda(pin) => &pin.version,
            Self::RustSrc(release) | Self::Rust(release) => release,
        }
    }

    fn conda_names(&self) -> &[&str] {
        match self {
            // libnvvm, libdevice and ptxas.
            Self::Cuda(_) => &["cuda-nvvm-impl", "cuda-nvvm-tools", "cuda-nvcc-tools"],
            Self::RustSrc(_) => &["rust-src"],
            Self::Rust(_) if cfg!(target_arch = "aarch64") => {
                &["rust", "rust-std-aarch64-unknown-linux-gnu", "rust-src"]
            }
            Self::Rust(_) => &["rust", "rust-std-x86_64-unknown-linux-gnu", "rust-src"],
        }
    }
}

impl fmt::Display for Package<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cuda(pin) => write!(f, "the CUDA {} compiler", pin.version),
            Self::RustSrc(release) => write!(f, "rust-src {release}"),
            Self::Rust(release) => write!(f, "Rust {release}"),
        }
    }
}

#[derive(Clone, Copy)]
enum Kind<'a> {
    Pixi,
    Conda,
    Pip { wheels: &'a [String], through_python: bool },
    Rustup,
}

pub(super) struct Client<'a> {
    name: &'static str,
    program: PathBuf,
    kind: Kind<'a>,
}

impl<'a> Client<'a> {
    /// The installed clients that carry `package`, best first.
    pub fn available(env: &Environment, package: &Package<'a>) -> Vec<Self> {
        let find = |name, kind| {
            // conda's and mamba's shell hooks define a function, and may leave PATH alone.
            let hooked =
                ["MAMBA_EXE", "CONDA_EXE"].iter().filter_map(|variable| env.path(variable));
            let program = env
                .program(name)
                .or_else(|| hooked.into_iter().find(|path| path.ends_with(name)))?;
            Some(Self { name, program, kind })
        };
        let last_resort = match *package {
            Package::Cuda(CudaPin { wheels, .. }) => {
                let pip = |through_python| Kind::Pip { wheels, through_python };
                find("pip", pip(false))
                    .or_else(|| find("pip3", pip(false)))
                    .or_else(|| find("python3", pip(true)))
            }
            Package::RustSrc(_) | Package::Rust(_) => find("rustup", Kind::Rustup),
        };
        let conda_family = ["micromamba", "mamba", "conda"].map(|name| find(name, Kind::Conda));
        [find("pixi", Kind::Pixi)]
            .into_iter()
            .chain(conda_family)
            .chain([last_resort])
            .flatten()
            .collect()
    }

    /// Downloads into `scratch`, and returns the folder that the package's paths start from.
    pub fn download(&self, package: &Package, scratch: &Path) -> Result<PathBuf, String> {
        let version = package.version();
        let prefix = scratch.join("prefix");
        let mut command = Command::new(&self.program);
        let run = |command: &mut Command| run(command, package, &scratch.join("log"));
        match self.kind {
            Kind::Pixi => {
                let manifest =
                    write_pixi_workspace(package, scratch).map_err(|cause| cause.to_string())?;
                run(command.args(["install", "--manifest-path"]).arg(manifest))?;
                Ok(scratch.join(".pixi/envs/default"))
            }
            Kind::Conda => {
                command.args(["create", "--yes", "--no-deps", "--override-channels"]);
                command.args(["--channel", "conda-forge", "--prefix"]).arg(&prefix);
                command.args(package.conda_names().iter().map(|name| format!("{name}=={version}")));
                // The prefix is about to be deleted. The mambas record it all the same, and later skip it.
                command.env("CONDA_REGISTER_ENVS", "false");
                run(&mut command).map(|()| prefix)
            }
            Kind::Pip { wheels, through_python } => {
                if through_python {
                    command.args(["-m", "pip"]);
                }
                command
                    .args(["install", "--no-deps", "--only-binary=:all:", "--target"])
                    .arg(&prefix);
                command.args(wheels.iter().map(|wheel| format!("{wheel}=={version}")));
                // Either setting, in the user's pip.conf, would make pip refuse `--target`.
                command.env("PIP_USER", "false").env("PIP_REQUIRE_VIRTUALENV", "false");
                run(&mut command).map(|()| prefix)
            }
            Kind::Rustup => {
                // A home of its own: `rustup component add` would change the user's toolchain.
                command.env("RUSTUP_HOME", &prefix).env_remove("RUSTUP_TOOLCHAIN");
                command.args(["toolchain", "install", version, "--no-self-update"]);
                if matches!(package, Package::Rust(_)) {
                    command.args(["--component", "clippy"]);
                }
                run(command.args(["--profile", "minimal", "--component", "rust-src"]))?;
                let toolchain = store::entries_named(&prefix.join("toolchains"), version).pop();
                toolchain.ok_or_else(|| "it installed no toolchain".into())
            }
        }
    }
}

impl fmt::Display for Client<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

fn write_pixi_workspace(package: &Package, scratch: &Path) -> std::io::Result<PathBuf> {
    let platform = if cfg!(target_arch = "aarch64") { "linux-aarch64" } else { "linux-64" };
    let mut text = format!(
        "[workspace]\nname = \"warpkiln-setup\"\nchannels = [\"conda-forge\"]\n\
         platforms = [\"{platform}\"]\n\n[dependencies]\n"
    );
    for name in package.conda_names() {
        text += &format!("{name} = \"=={}\"\n", package.version());
    }
    // The user's own configuration may keep environments elsewhere.
    fs::create_dir(scratch.join(".pixi"))?;
    fs::write(scratch.join(".pixi/config.toml"), "detached-environments = false\n")?;
    let manifest = scratch.join("pixi.toml");
    fs::write(&manifest, text).map(|()| manifest)
}

/// The client's own output is shown only if it fails, since it is about a folder that is about to be deleted.
fn run(command: &mut Command, package: &Package, log: &Path) -> Result<(), String> {
    let started = File::create(log).and_then(|file| {
        command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file).spawn()
    });
    let mut child = started.map_err(|cause| format!("it does not start: {cause}"))?;
    let ((finished, wait), start) = (mpsc::channel(), Instant::now());
    thread::spawn(move || finished.send(child.wait()));
    let status = loop {
        match wait.recv_timeout(PROGRESS_INTERVAL) {
            Ok(status) => break status.map_err(|cause| cause.to_string())?,
            Err(_) => eprintln!(
                "warpkiln: still installing {package}, after {} s",
                start.elapsed().as_secs()
            ),
        }
    };
    if status.success() {
        return Ok(());
    }
    eprint!("{}", String::from_utf8_lossy(&fs::read(log).unwrap_or_default()));
    Err(format!("it ended with {status}"))
}
