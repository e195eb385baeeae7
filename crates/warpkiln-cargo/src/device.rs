//! Sets up cargo to work on the kernel crate, for the GPU.

use crate::{
    Error, Result, arguments, build_script, digest,
    rustflags::Rustflags,
    sharing,
    sysroot::{self, TARGET},
    unit_graph::UnitGraph,
};
use cargo_metadata::{Metadata, MetadataCommand, Package};
use std::{
    env,
    fs::{self, File},
    io::{self, ErrorKind},
    path::{self, Path, PathBuf},
    process::{self, Command, Stdio},
};
use warpkiln_toolkit::{
    Compiler, Environment, Error as ToolkitError, IoContext, NvvmArch, settings,
};

/// cargo reads these relative to its working folder, which is not the user's.
const FOLDER_VARIABLES: [&str; 3] = ["CARGO_HOME", "CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"];
const PROGRAM_VARIABLES: [&str; 2] = ["RUSTC_WRAPPER", "CARGO_BUILD_RUSTC_WRAPPER"];

pub struct DeviceCargo {
    pub package: String,
    /// The kernel crate's Cargo.toml, as cargo reads it.
    pub declared: Package,
    pub manifest: PathBuf,
    /// Apart from the host's, whose lock the outer cargo may be holding.
    pub target_folder: PathBuf,
    pub workspace: PathBuf,
    pub members: Vec<String>,
    pub lockfile: PathBuf,
    pub compiler: Compiler,
    /// cargo reads the settings there and above.
    pub working_folder: PathBuf,
    /// Arguments of the form `--config`, for every command.
    pub settings: Vec<String>,
    /// Whether the package is one that the builder wrote, around the kernel crate.
    pub is_wrapper: bool,
    offline: bool,
    rustflags: Rustflags,
}

impl DeviceCargo {
    pub fn new(
        env: &Environment,
        compiler: &Compiler,
        manifest: PathBuf,
        arch: NvvmArch,
    ) -> Result<Self> {
        for folder in FOLDER_VARIABLES.iter().filter_map(|name| env.path(name)) {
            unicode(&folder)?;
        }
        let metadata = read_metadata(compiler, unicode(&manifest)?)?;
        let is_ours = |path: &Path| path.canonicalize().is_ok_and(|path| path == manifest);
        let package =
            metadata.packages.iter().find(|package| is_ours(package.manifest_path.as_std_path()));
        let package = package.ok_or_else(|| Error::NotAPackage(manifest.clone()))?;
        if !package.targets.iter().any(|target| {
            target.is_lib() || target.is_rlib() || target.is_cdylib() || target.is_staticlib()
        }) {
            return Err(Error::NoLibrary(package.name.to_string()));
        }
        let outer_target_folder = build_script::outer_target_folder(env);
        let offline = outer_target_folder.is_some() && arguments::outer_cargo_is_offline();
        let target_folder = outer_target_folder
            .unwrap_or(metadata.target_directory.clone().into())
            .join("warpkiln");
        fs::create_dir_all(unicode(&target_folder)?)
            .and_then(|()| File::options().create(true).append(true).open(lock_in(&target_folder)))
            .map_err(|cause| Error::TargetFolder { path: target_folder.clone(), cause })?;

        let sysroot = match sysroot::ensure(env, compiler) {
            // With a read-only home, each project keeps its own.
            Err(Error::Toolkit(ToolkitError::Cache { .. } | ToolkitError::NoCache)) => {
                let env = env.clone().with(settings::RUST_SRC, compiler.rust_src(env)?);
                sysroot::ensure(&env.with(settings::CACHE, &target_folder), compiler)?
            }
            other => other?,
        };
        let workspace = PathBuf::from(metadata.workspace_root.clone());
        Ok(Self {
            package: package.name.to_string(),
            declared: package.clone(),
            members: metadata.packages.iter().map(|member| member.name.to_string()).collect(),
            lockfile: lockfile(&workspace, &target_folder),
            rustflags: Rustflags::new(unicode(&sysroot)?, &target_folder, arch)?,
            compiler: compiler.clone(),
            working_folder: manifest.with_file_name(""),
            settings: Vec::new(),
            is_wrapper: false,
            offline,
            workspace,
            manifest,
            target_folder,
        })
    }

    /// For a subcommand that compiles the library. The caller adds `arguments`, last.
    pub fn compiling(&self, subcommand: &str, release: bool, arguments: &[String]) -> Command {
        let plan = UnitGraph::read(self.planning(release, arguments));
        let telling = (plan.as_ref().and_then(UnitGraph::units))
            .and_then(|units| sharing::packages_that_can_tell(&units, &self.target_folder));
        let mut cargo = self.prepare_profile(self.prepare(subcommand, telling.is_none()), release);
        if let Some(packages) = telling {
            self.rustflags.give_arch_to(&mut cargo, profile(release), packages);
        }
        self.add_library_target(&mut cargo);
        cargo
    }

    /// It prints the plan of a build.
    pub fn planning(&self, release: bool, arguments: &[String]) -> Command {
        let mut cargo = self.in_profile("rustc", release);
        self.add_library_target(&mut cargo);
        cargo.args(["-Zunstable-options", "--unit-graph"]).args(arguments);
        cargo
    }

    fn add_library_target(&self, cargo: &mut Command) {
        cargo.arg("--lib");
        // A project's `rust-version` is for the host's compiler, and its kernels may well need less.
        cargo.args(self.compiler.host.is_some().then_some("--ignore-rust-version"));
    }

    pub fn command(&self, subcommand: &str, release: bool, arguments: &[String]) -> Command {
        let mut cargo = self.compiling(subcommand, release, arguments);
        cargo.args(arguments);
        cargo
    }

    /// For a subcommand that works in the target folder.
    pub fn in_profile(&self, subcommand: &str, release: bool) -> Command {
        self.prepare_profile(self.for_gpu(subcommand), release)
    }

    fn prepare_profile(&self, mut cargo: Command, release: bool) -> Command {
        let profile = profile(release);
        cargo.args(["--profile", profile, "-Ztrim-paths", "--target-dir"]).arg(&self.target_folder);
        // `trim-paths` keeps the project's place out of panic locations, and so out of the PTX.
        // The level is repeated so that cargo asks for the dev profile's checks, which rustc drops at 3.
        for setting in ["opt-level=3", "lto=\"off\"", "trim-paths=\"macro\""] {
            cargo.arg("--config").arg(format!("profile.{profile}.{setting}"));
        }
        // The variable, since it outranks every profile.
        cargo.env("CARGO_INCREMENTAL", "0");
        // cargo would read braces in this one as a template.
        if !self.target_folder.to_string_lossy().contains(['{', '}']) {
            cargo.env("CARGO_BUILD_BUILD_DIR", &self.target_folder);
        }
        cargo
    }

    /// For any subcommand that resolves dependencies.
    pub fn for_gpu(&self, subcommand: &str) -> Command {
        self.prepare(subcommand, true)
    }

    fn prepare(&self, subcommand: &str, with_arch: bool) -> Command {
        let mut cargo = cargo_in(&self.compiler, &self.working_folder);
        cargo.args([subcommand, "--target", TARGET, "--manifest-path"]).arg(&self.manifest);
        cargo.env("RUSTC_BOOTSTRAP", "1").args(&self.settings);
        self.rustflags.give_to(&mut cargo, subcommand, with_arch);
        if self.lockfile.parent() != Some(&self.workspace) {
            cargo.arg("-Zlockfile-path").env("CARGO_RESOLVER_LOCKFILE_PATH", &self.lockfile);
        }
        if self.offline {
            cargo.env("CARGO_NET_OFFLINE", "true");
        }
        cargo
    }
}

fn profile(release: bool) -> &'static str {
    if release { "release" } else { "dev" }
}

/// The file whose lock gives one process the use of the target folder.
pub fn lock_in(target_folder: &Path) -> PathBuf {
    target_folder.join(".warpkiln-lock")
}

fn unicode(path: &Path) -> Result<&Path> {
    path.to_str().map(Path::new).ok_or_else(|| Error::NotUnicode(path.into()))
}

/// The workspace's own, unless it has none and cannot be given one.
fn lockfile(workspace: &Path, target_folder: &Path) -> PathBuf {
    let own = workspace.join("Cargo.lock");
    if own.exists() || !is_read_only(workspace) {
        return own;
    }
    target_folder.join("lockfiles").join(digest(workspace)).join("Cargo.lock")
}

/// Permission bits say nothing of mounts or capabilities, so this tries.
fn is_read_only(folder: &Path) -> bool {
    let trial = folder.join(format!(".warpkiln-trial-{}", process::id()));
    let outcome = File::create(&trial).and_then(|_| fs::remove_file(&trial));
    matches!(
        outcome.as_ref().map_err(io::Error::kind),
        Err(ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem)
    )
}

pub fn cargo_in(compiler: &Compiler, folder: &Path) -> Command {
    let mut cargo = Command::new(&compiler.cargo);
    build_script::forget_host_build(&mut cargo);
    cargo.env("RUSTC", &compiler.rustc).stdin(Stdio::null());
    cargo.current_dir(folder);
    if compiler.host.is_some() {
        // cargo looks on the path for clippy, and in its own home first unless that is on the path.
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = [compiler.sysroot.join("bin")].into_iter().chain(env::split_paths(&path));
        cargo
            .env("PATH", env::join_paths(folders).unwrap_or(path.clone()))
            .env("CARGO", &compiler.cargo);
    }
    for name in FOLDER_VARIABLES.into_iter().chain(PROGRAM_VARIABLES) {
        let value = PathBuf::from(env::var_os(name).unwrap_or_default());
        let is_on_path = PROGRAM_VARIABLES.contains(&name) && value.components().count() == 1;
        if !is_on_path && let Ok(absolute) = path::absolute(value) {
            cargo.env(name, absolute);
        }
    }
    cargo
}

/// Of the workspace that `manifest` is in, without its dependencies.
pub fn read_metadata(compiler: &Compiler, manifest: &Path) -> Result<Metadata> {
    let mut cargo = cargo_in(compiler, &manifest.with_file_name(""));
    cargo.args(["metadata", "--no-deps", "--format-version=1", "--manifest-path"]).arg(manifest);
    let output = cargo.output().cannot("run", &compiler.cargo)?;
    MetadataCommand::parse(String::from_utf8_lossy(&output.stdout)).map_err(|_| {
        Error::BadManifest {
            manifest: manifest.into(),
            log: String::from_utf8_lossy(&output.stderr).trim_end().into(),
        }
    })
}
