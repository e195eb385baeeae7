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
/// As conda names it.
const PLATFORM: &str = if cfg!(target_arch = "aarch64") { "linux-aarch64" } else { "linux-64" };

pub(super) enum Package<'a> {
    Cuda(&'a CudaPin),
    /// nvcc, its headers and nvJitLink.
    Cpp(&'a CudaPin),
    RustSrc(&'a str),
    /// The compiler, cargo, clippy and rust-src.
    Rust(&'a str),
}

impl Package<'_> {
    fn version(&self) -> &str {
        match self {
            Self::Cuda(pin) | Self::Cpp(pin) => &pin.version,
            Self::RustSrc(release) | Self::Rust(release) => release,
        }
    }

    /// Names and versions.
    fn in_conda(&self) -> Vec<(String, &str)> {
        let own = |names: &[&str]| {
            Vec::from_iter(names.iter().map(|&name| (name.to_owned(), self.version())))
        };
        match self {
            // libnvvm, libdevice and ptxas.
            Self::Cuda(_) => own(&["cuda-nvvm-impl", "cuda-nvvm-tools", "cuda-nvcc-tools"]),
            Self::Cpp(pin) => {
                let headers = [
                    ("cuda-crt-dev", &pin.version),
                    ("cuda-cudart-dev", &pin.runtime),
                    ("cuda-cccl", &pin.cccl),
                ];
                let headers =
                    headers.map(|(name, version)| (format!("{name}_{PLATFORM}"), &**version));
                [own(&["cuda-nvvm-tools", "cuda-nvcc-tools", "libnvjitlink"]), headers.into()]
                    .concat()
            }
            Self::RustSrc(_) => own(&["rust-src"]),
            Self::Rust(_) => own(&[
                "rust",
                &format!("rust-std-{}-unknown-linux-gnu", std::env::consts::ARCH),
                "rust-src",
            ]),
        }
    }

    /// Likewise.
    fn wheels(&self) -> Option<Vec<(&str, &str)>> {
        let (Self::Cuda(pin) | Self::Cpp(pin)) = self else { return None };
        let mut wheels = Vec::from_iter(pin.wheels.iter().map(|name| (&**name, &*pin.version)));
        if let Self::Cpp(_) = self {
            wheels.iter().find(|(name, _)| *name == "nvidia-cuda-nvcc")?;
            wheels
                .extend(["nvidia-cuda-crt", "nvidia-nvjitlink"].map(|name| (name, &*pin.version)));
            wheels
                .extend([("nvidia-cuda-runtime", &*pin.runtime), ("nvidia-cuda-cccl", &*pin.cccl)]);
        }
        Some(wheels)
    }
}

impl fmt::Display for Package<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cuda(pin) => write!(f, "the CUDA {} compiler", pin.version),
            Self::Cpp(pin) => write!(f, "nvcc and nvJitLink {}", pin.version),
            Self::RustSrc(release) => write!(f, "rust-src {release}"),
            Self::Rust(release) => write!(f, "Rust {release}"),
        }
    }
}

#[derive(Clone, Copy)]
enum Kind {
    Pixi,
    Conda,
    Pip { through_python: bool },
    Rustup,
}

pub(super) struct Client {
    name: &'static str,
    program: PathBuf,
    kind: Kind,
}

impl Client {
    /// The installed clients that carry `package`, best first.
    pub fn available(env: &Environment, package: &Package) -> Vec<Self> {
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
            Package::Cuda(_) | Package::Cpp(_) => {
                let pip = |through_python| Kind::Pip { through_python };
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
                command.args(
                    package.in_conda().iter().map(|(name, version)| format!("{name}=={version}")),
                );
                // The prefix is about to be deleted. The mambas record it all the same, and later skip it.
                command.env("CONDA_REGISTER_ENVS", "false");
                run(&mut command).map(|()| prefix)
            }
            Kind::Pip { through_python } => {
                let wheels = package.wheels().ok_or("no wheel has the nvcc of this release")?;
                if through_python {
                    command.args(["-m", "pip"]);
                }
                command
                    .args(["install", "--no-deps", "--only-binary=:all:", "--target"])
                    .arg(&prefix);
                command.args(wheels.iter().map(|(wheel, version)| format!("{wheel}=={version}")));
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

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

fn write_pixi_workspace(package: &Package, scratch: &Path) -> std::io::Result<PathBuf> {
    let mut text = format!(
        "[workspace]\nname = \"warpkiln-setup\"\nchannels = [\"conda-forge\"]\n\
         platforms = [\"{PLATFORM}\"]\n\n[dependencies]\n"
    );
    for (name, version) in package.in_conda() {
        text += &format!("{name} = \"=={version}\"\n");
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
