//! Has cargo build the kernel crate, and all that it uses, into one archive of bitcode.

use super::{
    arguments,
    device::{self, DeviceCargo},
    unit_graph::{self, UnitGraph},
    watch::Inputs,
};
use crate::{CudaBuilderError, Result, sysroot::TARGET};
use cargo_metadata::{
    Artifact, BuildScript, CompilerMessage, CrateType, Message, diagnostic::DiagnosticLevel,
};
use std::{
    env, fs,
    io::{self, BufRead, BufReader, ErrorKind, IsTerminal, Read, Write},
    path::{Path, PathBuf},
    process::{Command, ExitStatus, Stdio},
    thread,
};
use warpkiln_toolkit::{IoContext, store};

/// What the paths in cargo's list of sources are relative to, whatever the user has configured.
const DEP_INFO_BASE: &str = "/";

/// Why there is no archive. `diagnose` makes an error of it.
pub enum Failure {
    /// `log` is cargo's own output.
    Cargo {
        status: ExitStatus,
        log: String,
        errors: Vec<CompilerMessage>,
    },
    Ours(CudaBuilderError),
}

impl From<warpkiln_toolkit::Error> for Failure {
    fn from(error: warpkiln_toolkit::Error) -> Self {
        Self::Ours(error.into())
    }
}

pub fn rendered(error: &CompilerMessage) -> &str {
    error.message.rendered.as_deref().unwrap_or_default()
}

/// A macro or a build script may have had the same crate built for the host.
pub fn is_for_gpu(artifact: &Artifact) -> bool {
    artifact.filenames.iter().any(|file| file.iter().any(|part| part == TARGET))
}

/// Puts the archive at `destination`, and adds to `inputs` what it is made from. Returns its crates.
pub fn build(
    device: &DeviceCargo,
    release: bool,
    arguments: &[String],
    destination: &Path,
    inputs: &mut Inputs,
) -> Result<Vec<Artifact>, Failure> {
    let _lock = prepare(device, release, arguments)?;
    let (artifacts, scripts) = run(device, build_command(device, release, "staticlib", arguments))?;
    // The kernel crate finishes last, after any dependency that is a staticlib too.
    let archive = artifacts
        .iter()
        .filter(|artifact| artifact.target.crate_types.contains(&CrateType::StaticLib))
        .flat_map(|artifact| &artifact.filenames)
        .rfind(|file| file.extension() == Some("a"))
        .ok_or(io::Error::other("cargo built none with these arguments"))
        .cannot("find the library of", &device.manifest)?;

    let _ = fs::remove_file(destination);
    fs::hard_link(archive, destination)
        .or_else(|_| fs::copy(archive, destination).map(drop))
        .cannot("write", destination)?;

    watch(device, archive.as_std_path(), &artifacts, &scripts, inputs)
}

/// Builds a wrapper's dependencies, and writes to `record` the arguments with which cargo runs rustc on the wrapper.
pub fn build_dependencies(
    device: &DeviceCargo,
    release: bool,
    arguments: &[String],
    record: &Path,
    inputs: &mut Inputs,
) -> Result<Vec<Artifact>, Failure> {
    let _lock = prepare(device, release, arguments)?;
    let (recorder, source) = (
        device.target_folder.join("record-arguments"),
        device.manifest.with_file_name("src/lib.rs"),
    );
    let script = "#!/bin/sh\ncase \"$*\" in *--out-dir*) (shift; printf '%s\\0' \"$@\") > \"$WARPKILN_INTERNAL_RECORD\";; esac\nexec \"$@\"\n";
    store::write_executable(&recorder, script.as_bytes())?;
    // cargo would not run rustc on a wrapper that is up to date.
    filetime::set_file_mtime(&source, filetime::FileTime::now()).cannot("write", source)?;
    let mut cargo = build_command(device, release, "rlib", arguments);
    cargo.env("RUSTC_WORKSPACE_WRAPPER", recorder).env("WARPKILN_INTERNAL_RECORD", record);
    let (artifacts, scripts) = run(device, cargo)?;
    let own = artifacts
        .iter()
        .filter(|artifact| artifact.package_id == device.declared.id)
        .flat_map(|own| &own.filenames)
        .next();
    let own = own
        .ok_or(io::Error::other("cargo built none"))
        .cannot("find the library of", &device.manifest)?;
    watch(device, own.as_std_path(), &artifacts, &scripts, inputs)
}

/// Returns a lock. cargo's own ends too soon: another build could replace the result before it is taken.
fn prepare(device: &DeviceCargo, release: bool, arguments: &[String]) -> Result<fs::File, Failure> {
    arguments::refuse_reserved(arguments).map_err(|error| Failure::Ours(error.into()))?;
    let lock = device::lock_in(&device.target_folder);
    let lock = store::lock(&lock, "a device build").cannot("lock", lock)?;
    evict_namesakes(device, release, arguments)?;
    Ok(lock)
}

/// Adds to `inputs` what the library is made from, and returns its crates.
fn watch(
    device: &DeviceCargo,
    archive: &Path,
    artifacts: &[Artifact],
    scripts: &[BuildScript],
    inputs: &mut Inputs,
) -> Result<Vec<Artifact>, Failure> {
    let dep_info = archive.with_extension("d");
    let rule = fs::read_to_string(&dep_info).cannot("read", &dep_info)?;
    // cargo does not notice when a full disk cuts this file short.
    let sources = prerequisites(&rule)
        .ok_or(io::Error::from(ErrorKind::StorageFull))
        .cannot("write", dep_info)?;
    inputs.files.extend(sources);
    inputs.files.extend([device.workspace.join("Cargo.toml"), device.lockfile.clone()]);
    inputs.working_folders.push(device.working_folder.clone());
    inputs.add_variables_of(artifacts, &archive.with_file_name(""));
    let local = artifacts.iter().filter(|artifact| unit_graph::is_local(&artifact.package_id.repr));
    for manifest in
        local.flat_map(|artifact| unit_graph::manifests_above(artifact.manifest_path.as_std_path()))
    {
        // It may inherit from a workspace of its own.
        inputs.files.insert(manifest);
    }
    for script in scripts {
        let package = artifacts.iter().find(|artifact| artifact.package_id == script.package_id);
        if let Some(folder) = package.and_then(|artifact| artifact.manifest_path.parent()) {
            inputs.add_build_script(script, folder.as_std_path());
        }
    }
    Ok(artifacts.iter().filter(|artifact| is_for_gpu(artifact)).cloned().collect())
}

fn build_command(device: &DeviceCargo, release: bool, kind: &str, arguments: &[String]) -> Command {
    let mut cargo = device.compiling("rustc", release, arguments);
    let format = if io::stderr().is_terminal() { "json-diagnostic-rendered-ansi" } else { "json" };
    cargo.args(["--crate-type", kind, "--message-format", format]);
    cargo.env("CARGO_BUILD_DEP_INFO_BASEDIR", DEP_INFO_BASE);
    // So that all the crates that fail are found at once.
    if !arguments::has(arguments, "--keep-going") {
        cargo.arg("--keep-going");
    }
    // At level 0 cargo counts on rustc to add the dev profile's checks, which it does not at our
    // level. A package's own override outranks the profile's level, so it is overridden in turn.
    if !release
        && let Some(crates) =
            UnitGraph::read(device.planning(release, arguments)).and_then(|plan| plan.linked())
    {
        for unoptimised in crates.iter().filter(|member| member.is_unoptimised) {
            let name = &unoptimised.name;
            cargo.arg("--config").arg(format!("profile.dev.package.{name}.opt-level=3"));
        }
    }
    cargo.args(arguments);
    cargo
}

/// cargo knows a workspace member by its name and its path within the workspace. So in a shared
/// target folder it would take another workspace's `kernels`, if built later, for this one.
fn evict_namesakes(
    device: &DeviceCargo,
    release: bool,
    arguments: &[String],
) -> Result<(), Failure> {
    let ours = device.workspace.as_os_str().as_encoded_bytes();
    for member in &device.members {
        let owner =
            device.target_folder.join("owners").join(format!("{member}-{}", u8::from(release)));
        if fs::read(&owner).is_ok_and(|owner| owner != ours) {
            let mut clean = device.in_profile("clean", release);
            clean.args(["--quiet", "--package", member]);
            clean.args(arguments::about_resolving(arguments));
            run(device, clean)?;
        }
        store::write(&owner, ours)?;
    }
    Ok(())
}

/// Shows cargo's own output and rustc's warnings as they come, and keeps errors for the caller.
fn run(
    device: &DeviceCargo,
    mut cargo: Command,
) -> Result<(Vec<Artifact>, Vec<BuildScript>), Failure> {
    let colour_is_chosen = ["CARGO_TERM_COLOR", "NO_COLOR"].map(env::var_os) != [None, None];
    if io::stderr().is_terminal() && !colour_is_chosen {
        cargo.env("CARGO_TERM_COLOR", "always");
    }
    cargo.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = cargo.spawn().cannot("run", &device.compiler.cargo)?;
    let stderr = child.stderr.take().expect("stderr is piped");
    let log = thread::spawn(|| show_and_keep(stderr));

    let (mut artifacts, mut scripts, mut errors) = (Vec::new(), Vec::new(), Vec::new());
    let stdout = BufReader::new(child.stdout.take().expect("stdout is piped"));
    for message in Message::parse_stream(stdout).map_while(io::Result::ok) {
        match message {
            Message::CompilerMessage(message) => sort_diagnostic(message, &mut errors),
            Message::CompilerArtifact(artifact) => artifacts.push(artifact),
            Message::BuildScriptExecuted(script) => scripts.push(script),
            _ => {}
        }
    }
    let status = child.wait().cannot("wait for", &device.compiler.cargo)?;
    let log = log.join().unwrap_or_default();
    if status.success() {
        Ok((artifacts, scripts))
    } else {
        Err(Failure::Cargo { status, log, errors })
    }
}

fn show_and_keep(output: impl Read) -> String {
    let mut kept = String::new();
    for line in BufReader::new(output).split(b'\n').map_while(io::Result::ok) {
        let line = format!("{}\n", String::from_utf8_lossy(&line));
        // Our own stderr may be a file on the disk that has just filled up.
        let _ = io::stderr().write_all(line.as_bytes());
        kept += &line;
    }
    kept
}

fn sort_diagnostic(message: CompilerMessage, errors: &mut Vec<CompilerMessage>) {
    let diagnostic = &message.message;
    // Our flags force this lint on. The host build reports its real finds.
    let is_ours = diagnostic.code.as_ref().is_some_and(|code| code.code == "unused_imports");
    match diagnostic.level {
        DiagnosticLevel::Error | DiagnosticLevel::Ice => errors.push(message),
        DiagnosticLevel::Warning if !is_ours => {
            eprint!("{}", diagnostic.rendered.as_deref().unwrap_or_default())
        }
        _ => {}
    }
}

/// The right side of cargo's one-line Makefile rule, in which only spaces are escaped, if it is whole.
fn prerequisites(rule: &str) -> Option<Vec<PathBuf>> {
    let words = rule.strip_suffix('\n')?.replace("\\ ", "\0");
    let files = words.split(' ').skip(1).map(|word| word.replace('\0', " "));
    Some(files.map(|file| Path::new(DEP_INFO_BASE).join(file)).collect())
}

#[cfg(test)]
mod tests {
    use super::{PathBuf, prerequisites};

    #[test]
    fn prerequisites_may_hold_spaces() {
        let found = prerequisites("my\\ work/libk.a: my\\ work/lib.rs b.rs\n").unwrap();
        assert_eq!(found, ["/my work/lib.rs", "/b.rs"].map(PathBuf::from));
    }

    #[test]
    fn a_rule_that_was_cut_short_is_refused() {
        assert_eq!(prerequisites("libk.a: lib.rs b."), None);
    }
}
