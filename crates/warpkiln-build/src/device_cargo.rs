//! Runs cargo on the kernel crate, for the GPU.

use crate::{
    CudaBuilderError, NvvmArch, Result, build_script,
    sysroot::{self, CODEGEN_FLAGS, TARGET},
};
use cargo_metadata::{
    CrateType, Message, Metadata, MetadataCommand,
    diagnostic::{Diagnostic, DiagnosticLevel},
};
use std::{
    fs,
    io::{self, BufReader, IsTerminal},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};
use warpkiln_toolkit::{Compiler, Environment, Error as ToolkitError, IoContext, settings, store};

const NEEDS_STD: &str = "help: a GPU has `core` and `alloc` but no `std`, and `rustup target add` will not bring one; \
    most crates drop it with `default-features = false`\n";

pub struct DeviceCargo {
    pub package: String,
    pub manifest: PathBuf,
    /// Apart from the host's, whose lock the outer cargo may be holding.
    pub target_folder: PathBuf,
    workspace: PathBuf,
    members: Vec<String>,
    compiler: Compiler,
    rustflags: Vec<String>,
}

impl DeviceCargo {
    pub fn new(
        env: &Environment,
        compiler: &Compiler,
        manifest: PathBuf,
        arch: NvvmArch,
    ) -> Result<Self> {
        let metadata = read_metadata(compiler, &manifest)?;
        let is_ours = |path: &Path| path.canonicalize().is_ok_and(|path| path == manifest);
        let package =
            metadata.packages.iter().find(|package| is_ours(package.manifest_path.as_std_path()));
        let package = package.ok_or_else(|| CudaBuilderError::NotAPackage(manifest.clone()))?;
        if !package.targets.iter().any(|target| {
            target.is_lib() || target.is_rlib() || target.is_cdylib() || target.is_staticlib()
        }) {
            return Err(CudaBuilderError::NoLibrary(package.name.to_string()));
        }
        let target_folder = build_script::outer_target_folder(env)
            .unwrap_or(metadata.target_directory.clone().into())
            .join("warpkiln");
        fs::create_dir_all(&target_folder).cannot("create", &target_folder)?;

        let sysroot = match sysroot::ensure(env, compiler) {
            // With a read-only home, each project keeps its own.
            Err(CudaBuilderError::Toolkit(ToolkitError::Cache { .. } | ToolkitError::NoCache)) => {
                let env = env.clone().with(settings::RUST_SRC, compiler.rust_src(env)?);
                sysroot::ensure(&env.with(settings::CACHE, &target_folder), compiler)?
            }
            other => other?,
        };
        Ok(Self {
            package: package.name.to_string(),
            workspace: metadata.workspace_root.clone().into(),
            members: metadata.packages.iter().map(|member| member.name.to_string()).collect(),
            rustflags: rustflags(&sysroot, &linker_stand_in(&target_folder)?, arch),
            compiler: compiler.clone(),
            manifest,
            target_folder,
        })
    }

    pub fn command(&self, subcommand: &str, release: bool, arguments: &[String]) -> Command {
        let mut cargo = self.configured(subcommand, release);
        cargo.arg("--lib").args(arguments);
        cargo
    }

    fn configured(&self, subcommand: &str, release: bool) -> Command {
        let profile = if release { "release" } else { "dev" };
        let mut cargo = cargo_in(&self.compiler, &self.manifest);
        cargo.args([subcommand, "--target", TARGET, "--profile", profile, "-Ztrim-paths"]);
        cargo
            .arg("--manifest-path")
            .arg(&self.manifest)
            .arg("--target-dir")
            .arg(&self.target_folder);
        // Those that do say `#![no_std]` now say it twice. A build must survive any `#![deny]` of that,
        // and filters the warning out; a lint run shows cargo's output as it is.
        let twice: &[&str] = match subcommand {
            "rustc" => &["--force-warn=unused_attributes"],
            _ => &["-Aunused_attributes", "-Aclippy::duplicated_attributes"],
        };
        let rustflags: Vec<_> =
            self.rustflags.iter().map(String::as_str).chain(twice.iter().copied()).collect();
        // As configuration, so that the user's own flags for this target are kept. JSON strings are TOML too.
        let mut config =
            vec![format!("target.{TARGET}.rustflags={}", serde_json::json!(rustflags))];
        // `trim-paths` keeps the project's place out of panic locations, and so out of the PTX.
        // The level is repeated so that cargo asks for the dev profile's checks, which rustc drops at 3.
        let overrides = ["opt-level=3", "lto=\"off\"", "incremental=false", "trim-paths=\"macro\""];
        config.extend(overrides.map(|setting| format!("profile.{profile}.{setting}")));
        cargo.args(config.iter().flat_map(|setting| ["--config", setting]));
        // cargo would read braces in this one as a template.
        if !self.target_folder.to_string_lossy().contains(['{', '}']) {
            cargo.env("CARGO_BUILD_BUILD_DIR", &self.target_folder);
        }
        cargo.env("RUSTC_BOOTSTRAP", "1");
        cargo
    }

    /// Builds the crate and all that it uses into one archive of bitcode at `destination`. Returns the
    /// files that it was made from.
    pub fn build_archive(
        &self,
        release: bool,
        arguments: &[String],
        destination: &Path,
    ) -> Result<Vec<PathBuf>> {
        // cargo's own lock ends too soon: another build could replace the archive before it is taken.
        let lock = self.target_folder.join(".warpkiln-lock");
        let _lock = store::lock(&lock, "a device build").cannot("lock", lock)?;

        self.evict_namesakes(release)?;
        let format =
            if io::stderr().is_terminal() { "json-diagnostic-rendered-ansi" } else { "json" };
        let mut cargo = self.command("rustc", release, arguments);
        cargo.args(["--crate-type=staticlib", "--message-format", format]).stdout(Stdio::piped());
        let mut child = cargo.spawn().cannot("run", &self.compiler.cargo)?;
        let messages =
            Message::parse_stream(BufReader::new(child.stdout.take().expect("stdout is piped")));

        let mut sources =
            vec![self.workspace.join("Cargo.toml"), self.workspace.join("Cargo.lock")];
        let (mut archive, mut errors) = (None, Vec::new());
        for message in messages.map_while(io::Result::ok) {
            match message {
                Message::CompilerMessage(message) => sort_diagnostic(message.message, &mut errors),
                Message::CompilerArtifact(artifact) => {
                    if artifact.package_id.repr.starts_with("path+") {
                        sources.push(artifact.manifest_path.into());
                    }
                    // The kernel crate finishes last, after any dependency that is a staticlib too.
                    if artifact.target.crate_types.contains(&CrateType::StaticLib) {
                        archive = artifact
                            .filenames
                            .into_iter()
                            .find(|file| file.extension() == Some("a"));
                    }
                }
                _ => {}
            }
        }
        let status = child.wait().cannot("wait for", &self.compiler.cargo)?;
        let Some(archive) = archive.filter(|_| status.success()) else {
            return Err(self.failure(&errors));
        };

        let _ = fs::remove_file(destination);
        fs::hard_link(&archive, destination)
            .or_else(|_| fs::copy(&archive, destination).map(drop))
            .cannot("write", destination)?;
        let dep_info = archive.with_extension("d");
        sources.extend(prerequisites(&fs::read_to_string(&dep_info).cannot("read", dep_info)?));
        Ok(sources)
    }

    /// cargo knows a workspace member by its name and its path within the workspace. So in a shared
    /// target folder it would take another workspace's `kernels`, if built later, for this one.
    fn evict_namesakes(&self, release: bool) -> Result<()> {
        let ours = self.workspace.as_os_str().as_encoded_bytes();
        for member in &self.members {
            let owner =
                self.target_folder.join("owners").join(format!("{member}-{}", u8::from(release)));
            if fs::read(&owner).is_ok_and(|owner| owner != ours) {
                let clean = self
                    .configured("clean", release)
                    .args(["--quiet", "--package", member])
                    .status();
                if !clean.cannot("run", &self.compiler.cargo)?.success() {
                    return Err(self.failure(&[]));
                }
            }
            store::write(&owner, ours)?;
        }
        Ok(())
    }

    fn failure(&self, errors: &[Diagnostic]) -> CudaBuilderError {
        // Any `#[kernel]` links `cuda_std`, which has both.
        let lacks_runtime = |error: &Diagnostic| {
            error.message.starts_with("`#[panic_handler]` function required")
                || error.message.starts_with("no global memory allocator")
        };
        if !errors.is_empty() && errors.iter().all(lacks_runtime) {
            return CudaBuilderError::NoKernels(self.package.clone());
        }
        let mut diagnostics: String =
            errors.iter().filter_map(|error| error.rendered.as_deref()).collect();
        if let Some(missing) =
            errors.iter().find(|error| error.message.contains("can't find crate for `std`"))
        {
            // What follows from it is hundreds of errors about the prelude.
            diagnostics = format!("{}{NEEDS_STD}", missing.rendered.as_deref().unwrap_or_default());
        } else if errors.is_empty() {
            diagnostics = "help: cargo's own message, above, says why".into();
        }
        CudaBuilderError::BuildFailed { package: self.package.clone(), diagnostics }
    }
}

fn cargo_in(compiler: &Compiler, manifest: &Path) -> Command {
    let mut cargo = Command::new(&compiler.cargo);
    build_script::forget_host_build(&mut cargo);
    cargo.env("RUSTC", &compiler.rustc).stdin(Stdio::null());
    cargo.current_dir(manifest.parent().expect("a manifest is in a folder"));
    cargo
}

fn read_metadata(compiler: &Compiler, manifest: &Path) -> Result<Metadata> {
    let mut cargo = cargo_in(compiler, manifest);
    cargo.args(["metadata", "--no-deps", "--format-version=1", "--manifest-path"]).arg(manifest);
    let output = cargo.output().cannot("run", &compiler.cargo)?;
    MetadataCommand::parse(String::from_utf8_lossy(&output.stdout)).map_err(|_| {
        CudaBuilderError::BadManifest {
            manifest: manifest.into(),
            log: String::from_utf8_lossy(&output.stderr).trim_end().into(),
        }
    })
}

fn rustflags(sysroot: &Path, linker: &Path, arch: NvvmArch) -> Vec<String> {
    let mut flags: Vec<_> = CODEGEN_FLAGS.map(String::from).into();
    flags.extend([
        format!("--sysroot={}", sysroot.display()),
        format!("-Clinker={}", linker.display()),
        // Kernel crates need not say `#![no_std]`.
        "-Zcrate-attr=no_std".into(),
        "-Aexplicit_builtin_cfgs_in_flags".into(),
        "--check-cfg=cfg(target_feature, values(any()))".into(),
    ]);
    flags.extend(arch.features().map(|feature| format!("--cfg=target_feature=\"{feature}\"")));
    flags
}

/// cargo builds a dependency as every crate type that it lists, and kernel libraries list `cdylib`.
/// Nothing reads that file, so this "linker" only creates it.
fn linker_stand_in(folder: &Path) -> Result<PathBuf> {
    use std::os::unix::fs::PermissionsExt;
    let script =
        "#!/bin/sh\nwhile [ $# -gt 1 ]; do [ \"$1\" = -o ] && : > \"$2\"; shift; done\nexit 0\n";
    // rustc picks the arguments by the linker's name.
    let path = folder.join("llvm-bitcode-linker");
    store::write(&path, script.as_bytes())?;
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755))
        .cannot("make executable", &path)?;
    Ok(path)
}

/// Warnings are shown at once, and errors kept for the caller.
fn sort_diagnostic(diagnostic: Diagnostic, errors: &mut Vec<Diagnostic>) {
    // This lint is forced on for the `no_std` that we add. The host build reports its real finds.
    let is_ours = diagnostic.code.as_ref().is_some_and(|code| code.code == "unused_attributes");
    match diagnostic.level {
        DiagnosticLevel::Error | DiagnosticLevel::Ice => errors.push(diagnostic),
        DiagnosticLevel::Warning if !is_ours => {
            eprint!("{}", diagnostic.rendered.unwrap_or_default())
        }
        _ => {}
    }
}

/// The right side of cargo's one-line Makefile rule, in which only spaces are escaped.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let words = rule.trim_end().replace("\\ ", "\0");
    words.split(' ').skip(1).map(|word| word.replace('\0', " ").into()).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn prerequisites_may_hold_spaces() {
        let found = super::prerequisites("/my\\ work/libk.a: /my\\ work/lib.rs /b.rs\n");
        assert_eq!(found, ["/my work/lib.rs", "/b.rs"].map(std::path::PathBuf::from));
    }
}
