//! The outer cargo's plan, as seen from a build script.

use crate::cargo::{
    arguments, build_script, device,
    unit_graph::{self, Checks, Crate, DEVICE_LIBRARY, UnitGraph},
    watch::Inputs,
};
use crate::digest;
use cargo_metadata::Metadata;
use std::path::{Path, PathBuf};
use warpkiln_toolkit::{Compiler, Environment};

pub struct HostPlan {
    /// Empty under a build system other than cargo.
    pub crates: Vec<Crate>,
    /// That of the package whose build script this is.
    pub manifest: PathBuf,
    /// Where the outer cargo runs.
    pub folder: PathBuf,
    /// Those of that package.
    pub own_checks: Checks,
    /// cargo's arguments for a build of that package alone, if the plan is of another command.
    alone: Option<Vec<String>>,
}

impl HostPlan {
    /// Adds to `inputs` what the plan depends on.
    pub fn read(env: &Environment, compiler: &Compiler, inputs: &mut Inputs) -> Self {
        let manifest = env.path("CARGO_MANIFEST_DIR").unwrap_or_default().join("Cargo.toml");
        let (outer, folder) = (arguments::of_outer_cargo(), arguments::folder_of_outer_cargo());
        let folder = folder.unwrap_or_else(|| manifest.with_file_name(""));
        let is_own = |member: &&Crate| member.manifest().is_some_and(|own| own == manifest);
        let plan = |arguments: &[&str]| {
            let crates = ask(env, compiler.for_host(), &folder, arguments)?;
            crates.iter().any(|member| is_own(&member)).then_some(crates)
        };
        let configuration = arguments::about_settings(&outer);
        let alone = (|| {
            let features = format!(
                "--features={}",
                env.get("CARGO_CFG_FEATURE").unwrap_or_default().to_string_lossy()
            );
            let own = [
                "build",
                "--no-default-features",
                &features,
                "--manifest-path",
                manifest.to_str()?,
            ];
            Some(own.iter().chain(&configuration).map(|&word| word.to_owned()).collect::<Vec<_>>())
        })();
        let subcommand = match arguments::subcommand(&outer) {
            Some("test" | "t") => "test",
            Some("bench") => "bench",
            _ => "build",
        };
        let selection =
            [arguments::about_selection(&outer), arguments::about_features(&outer)].concat();
        let as_run = plan(&[&[subcommand][..], &selection, &configuration].concat());

        let is_as_run = as_run.is_some();
        let mut crates = as_run
            .or_else(|| plan(&Vec::from_iter(alone.as_ref()?.iter().map(String::as_str))))
            .unwrap_or_default();
        crates.iter_mut().for_each(|member| member.checks = after_rustflags(env, member.checks));

        let local = crates.iter().filter(|member| member.is_local());
        inputs
            .files
            .extend(local.flat_map(|member| unit_graph::manifests_above(&member.root_file)));
        inputs.files.extend(unit_graph::manifests_above(&folder));
        inputs.working_folders.push(folder.clone());
        let is_debug = env.get("CARGO_CFG_DEBUG_ASSERTIONS").is_some()
            || env.get("PROFILE").is_some_and(|profile| profile == "debug");
        let guess = Checks { debug_assertions: is_debug, overflow_checks: is_debug };
        let own_checks = crates.iter().find(is_own).map_or(guess, |own| own.checks);
        Self { crates, manifest, folder, own_checks, alone: alone.filter(|_| is_as_run) }
    }

    /// Whether this command gives some of the packages with these IDs other features than a build of the package alone would.
    pub fn is_unusual(&self, env: &Environment, compiler: &Compiler, packages: &[String]) -> bool {
        let Some(alone) =
            self.alone.as_ref().filter(|_| self.at(&self.manifest).is_some_and(Crate::is_local))
        else {
            return false;
        };
        let followed = Vec::from_iter(
            packages
                .iter()
                .filter_map(|id| self.find(id))
                .filter(|member| has_features_to_follow(member)),
        );
        let differs = |usual: &Crate| {
            followed.iter().any(|other| other.id == usual.id && other.features != usual.features)
        };
        !followed.is_empty()
            && ask(
                env,
                compiler.for_host(),
                &self.folder,
                &Vec::from_iter(alone.iter().map(String::as_str)),
            )
            .is_some_and(|usual| usual.iter().any(differs))
    }

    /// A hash of the features that the packages with these IDs have.
    pub fn features_of(&self, packages: &[String]) -> String {
        digest(Vec::from_iter(
            packages.iter().map(|id| self.find(id).map(|member| &member.features)),
        ))
    }

    /// The workspace that is being built.
    pub fn outer_workspace(&self, compiler: &Compiler) -> Option<Metadata> {
        let outer = self.crates.iter().find(|member| member.is_root())?.manifest()?;
        device::read_metadata(compiler.for_host(), &outer).ok()
    }

    /// The crate of that manifest.
    pub fn at(&self, manifest: &Path) -> Option<&Crate> {
        let real = manifest.canonicalize().ok()?;
        let is_there = |member: &&Crate| {
            member.manifest().and_then(|own| own.canonicalize().ok()).as_ref() == Some(&real)
        };
        self.crates.iter().find(is_there)
    }

    pub fn find(&self, id: &str) -> Option<&Crate> {
        self.crates.iter().find(|member| member.id == id)
    }
}

/// Whether its features must be the same on both sides.
pub fn is_compared(member: &Crate) -> bool {
    member.name != DEVICE_LIBRARY && (member.is_local() || member.is_device_code)
}

fn has_features_to_follow(member: &Crate) -> bool {
    member.name != DEVICE_LIBRARY && !member.features.is_empty()
}

fn ask(
    env: &Environment,
    compiler: &Compiler,
    folder: &Path,
    arguments: &[&str],
) -> Option<Vec<Crate>> {
    let mut command = device::cargo_in(compiler, folder);
    command.env("RUSTC_BOOTSTRAP", "1").args(arguments).args([
        "-Zunstable-options",
        "--unit-graph",
        "--frozen",
    ]);
    command
        .arg("--target-dir")
        .arg(build_script::outer_target_folder(env)?.join("warpkiln/host-plan"));
    if let Some(profile) =
        build_script::profile_folder(env)?.file_name().filter(|name| *name != "debug")
    {
        // `bench` shares the folder of `release`, which it is by default.
        command.args(
            (arguments[0] != "bench" || profile != "release")
                .then_some(["--profile".as_ref(), profile])
                .into_iter()
                .flatten(),
        );
    }
    if env.get("TARGET") != env.get("HOST") {
        command.arg("--target").arg(env.get("TARGET")?);
    }
    UnitGraph::read(command)?.linked()
}

/// RUSTFLAGS come after the profile's flags, and win.
fn after_rustflags(env: &Environment, profile: Checks) -> Checks {
    let flags =
        env.get("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default().to_string_lossy().replace('_', "-");
    let last = |name: &str| {
        let value = flags
            .rsplit('\x1f')
            .find_map(|flag| flag.trim_start_matches("-C").strip_prefix(name))?;
        Some(matches!(value, "" | "=y" | "=yes" | "=on" | "=true"))
    };
    let debug_assertions = last("debug-assertions").unwrap_or(profile.debug_assertions);
    // Where the profile has the two alike, cargo leaves rustc to make one follow the other.
    let by_default = if profile.overflow_checks == profile.debug_assertions {
        debug_assertions
    } else {
        profile.overflow_checks
    };
    Checks { debug_assertions, overflow_checks: last("overflow-checks").unwrap_or(by_default) }
}
