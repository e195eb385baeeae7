//! Sets up cargo to work on the kernel crate, for the GPU.

pub use crate::command::cargo_in;
use crate::{
    Error, Result, arguments, build_script,
    command::{FOLDER_VARIABLES, unicode},
    digest,
    rustflags::{self, Rustflags},
    sharing, special,
    sysroot::{self, TARGET},
    unit_graph::{self, UnitGraph},
};
use cargo_metadata::{Metadata, MetadataCommand, Package};
use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    process::{self, Command},
};
use warpkiln_toolkit::{
    Compiler, Environment, Error as ToolkitError, IoContext, NvvmArch, settings,
};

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
    /// If the package is one that the builder wrote, the root of the workspace that is really being built.
    pub outer_workspace: Option<PathBuf>,
    /// Whether crates are told that the GPU is a Linux machine too. Their build scripts then see a list for its
    /// operating system, so it is only for those that need it.
    pub is_as_linux: bool,
    pub sysroot: PathBuf,
    has_variables: bool,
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
            outer_workspace: None,
            is_as_linux: false,
            has_variables: false,
            sysroot,
            offline,
            workspace,
            manifest,
            target_folder,
        })
    }

    /// Builds for a debugger from now on.
    pub fn keep_variables(&mut self) {
        self.has_variables = true;
        self.rustflags.describe_variables();
    }

    /// For a subcommand that compiles the library. The caller adds `arguments`, last.
    pub fn compiling(&self, subcommand: &str, release: bool, arguments: &[String]) -> Command {
        let plan = UnitGraph::read(self.planning(release, arguments));
        let units = plan.as_ref().and_then(UnitGraph::units);
        let telling = units
            .as_ref()
            .and_then(|units| sharing::packages_that_can_tell(units, &self.target_folder));
        let mut cargo = self.prepare_profile(self.prepare(subcommand, telling.is_none()), release);
        let packages = BTreeMap::from_iter(units.iter().flatten().map(|unit| (unit.name, unit)));
        for (name, unit) in packages {
            let tells = telling.as_ref().is_some_and(|telling| telling.contains(name));
            let mut flags = if tells { self.rustflags.for_arch.clone() } else { Vec::new() };
            let cfgs = special::cfgs_of(name).filter(|_| self.is_as_linux).unwrap_or_default();
            flags.extend(cfgs.iter().map(|cfg| format!("--cfg={cfg}")));
            // MIR's optimisations would merge the user's variables, and inline their functions.
            flags.extend(
                (self.has_variables && unit_graph::is_own(unit.id))
                    .then(|| "-Zmir-opt-level=0".into()),
            );
            // So that a panic names its file as the host does.
            let outer = self
                .outer_workspace
                .as_ref()
                .filter(|outer| unit_graph::is_local(unit.id) && unit.root_file.starts_with(outer));
            flags.extend(outer.map(|outer| format!("--remap-path-prefix={}=", outer.display())));
            if !flags.is_empty() {
                rustflags::give_to_package(&mut cargo, profile(release), name, &flags);
            }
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
        cargo
            .args([subcommand, "-Zjson-target-spec", "--target"])
            .arg(sysroot::target_file(&self.sysroot));
        cargo.arg("--manifest-path").arg(&self.manifest);
        // Nothing links the C that a build script compiles, so the host's tools will do, and need not optimise.
        let suffix = TARGET.replace('-', "_");
        for (name, usual) in [("CC", "cc"), ("CXX", "c++"), ("AR", "ar")] {
            cargo.env(format!("{name}_{suffix}"), std::env::var_os(name).unwrap_or(usual.into()));
        }
        cargo.envs(["CFLAGS", "CXXFLAGS"].map(|name| (format!("{name}_{suffix}"), "-O0 -g0")));
        cargo.env("PKG_CONFIG_ALLOW_CROSS", "1");
        cargo.env("RUSTC_BOOTSTRAP", "1").args(&self.settings);
        self.rustflags.give_to(&mut cargo, subcommand, with_arch, self.is_as_linux);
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
