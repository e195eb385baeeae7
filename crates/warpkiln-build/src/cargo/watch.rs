//! Everything that a module is made from, so that cargo runs the build script again when any of it changes.

use crate::{
    Result,
    cargo::{build_script, unit_graph},
    digest,
};
use cargo_metadata::{Artifact, BuildScript};
use filetime::FileTime;
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeSet,
    env, fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};
use warpkiln_toolkit::{Environment, IoContext, Toolkit, settings, store};

/// What cargo sets for rustc and for build scripts. In its own environment they mean nothing.
const SET_BY_CARGO: [&str; 6] =
    ["OUT_DIR", "CARGO_PKG_", "CARGO_MANIFEST_", "CARGO_CRATE_", "CARGO_CFG_", "CARGO_FEATURE_"];
/// Set where a published crate's documentation is built.
pub const DOCS_RS: &str = "DOCS_RS";
const PROFILE_SETTINGS: [&str; 3] = ["DEBUG_ASSERTIONS", "OVERFLOW_CHECKS", "INHERITS"];

#[derive(Default, Serialize, Deserialize)]
pub struct Inputs {
    /// A folder stands for all that is in it.
    pub files: BTreeSet<PathBuf>,
    pub variables: BTreeSet<String>,
    /// Those that cargo runs in. It reads the configuration of each, and of every folder above.
    pub working_folders: Vec<PathBuf>,
    /// Whether it also depends on something that cargo cannot watch.
    pub is_always_stale: bool,
}

impl Inputs {
    /// Those that `env!` and `option_env!` read. Only rustc's own lists of sources have them, and cargo does not
    /// say where below `folder` those are. A list from an earlier build can only add a needless name.
    pub fn add_variables_of(&mut self, artifacts: &[Artifact], folder: &Path) {
        let prefixes: Vec<_> = artifacts
            .iter()
            .map(|artifact| format!("{}-", artifact.target.name.replace('-', "_")))
            .collect();
        let is_wanted = |file: &PathBuf| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            name.ends_with(".d") && prefixes.iter().any(|prefix| name.starts_with(prefix))
        };
        for list in files_below(folder, &|_| false)
            .into_iter()
            .filter(is_wanted)
            .flat_map(fs::read_to_string)
        {
            let names =
                list.lines().filter_map(|line| line.strip_prefix("# env-dep:")?.split('=').next());
            self.variables.extend(names.map(String::from));
        }
    }

    /// What makes cargo run a device crate's build script again. The files that it names are listed with the sources.
    pub fn add_build_script(&mut self, script: &BuildScript, package_folder: &Path) {
        // cargo keeps the script's output near OUT_DIR, under a name that depends on its layout.
        let out_dir = script.out_dir.as_std_path();
        let near =
            files_below(&out_dir.with_file_name(""), &|folder| folder == out_dir).into_iter();
        let outputs = near.filter(|file| file.ends_with("output") || file.ends_with("stdout"));
        let said = outputs.flat_map(fs::read).collect::<Vec<_>>().concat();
        let said = String::from_utf8_lossy(&said);
        let directives = said.lines().filter_map(|line| {
            line.strip_prefix("cargo:")?.trim_start_matches(':').split_once('=')
        });
        let conditions: Vec<_> =
            directives.filter(|(name, _)| name.starts_with("rerun-if-")).collect();
        let variables = conditions.iter().filter(|(name, _)| *name == "rerun-if-env-changed");
        self.variables.extend(variables.map(|(_, variable)| variable.trim().to_owned()));
        // With no condition of its own, it runs when any file of its package changes.
        if conditions.is_empty() && unit_graph::is_local(&script.package_id.repr) {
            self.add_sources_in(package_folder, out_dir);
        }
    }

    /// Leaves out what changes with every build or commit.
    fn add_sources_in(&mut self, folder: &Path, out_dir: &Path) {
        let is_source = |path: &PathBuf| {
            !(out_dir.starts_with(path)
                || path.join("CACHEDIR.TAG").exists()
                || path.ends_with(".git"))
        };
        let entries = store::entries_named(folder, "");
        match entries.iter().all(is_source) {
            true => self.files.extend([folder.into()]),
            false => self.files.extend(entries.into_iter().filter(is_source)),
        }
    }

    /// Does nothing outside a build script. `target_folder` is the device build's.
    pub fn tell_cargo(mut self, env: &Environment, target_folder: &Path) -> Result<()> {
        if build_script::out_dir(env).is_none() {
            return Ok(());
        }
        let missing = self.settle(env, target_folder);
        self.files.insert(links_to(&missing, target_folder)?);
        self.files.extend(self.is_always_stale.then(|| target_folder.join("never-written")));
        for file in &self.files {
            // A name that a directive cannot carry becomes a missing file, which always counts as changed.
            println!(
                "cargo::rerun-if-changed={}",
                file.to_string_lossy().replace(['\n', '\r'], "?")
            );
        }
        self.variables.iter().for_each(|name| println!("cargo::rerun-if-env-changed={name}"));
        Ok(())
    }

    /// A hash of how they all are now.
    pub fn state(&self, env: &Environment) -> String {
        let expand =
            |path: PathBuf| if path.is_dir() { files_below(&path, &|_| false) } else { vec![path] };
        let files = self.files.iter().cloned().chain(self.configuration(env)).flat_map(expand);
        let variables = Vec::from_iter(self.variables.iter().map(|name| env.get(name)));
        digest((Vec::from_iter(files.map(|file| store::identity(&file))), variables))
    }

    /// Adds the settings that every build reads. Returns the places for settings that are empty.
    pub fn settle(&mut self, env: &Environment, target_folder: &Path) -> BTreeSet<PathBuf> {
        // What the build has just made would count as a change since it started.
        self.files.retain(|file| !file.starts_with(target_folder));
        let (existing, missing): (BTreeSet<_>, _) =
            self.configuration(env).partition(|path| path.exists());
        self.files.extend(existing);
        self.variables.retain(|name| !SET_BY_CARGO.iter().any(|start| name.starts_with(start)));
        self.variables
            .extend(settings::ALL.iter().chain(&Toolkit::ROOT_VARIABLES).map(|&name| name.into()));
        self.variables
            .extend([warpkiln_cargo::rustflags::TARGET_FLAGS_VARIABLE, DOCS_RS].map(String::from));
        let own_profile = build_script::profile_folder(env)
            .and_then(|folder| Some(folder.file_name()?.to_str()?.to_owned()));
        for profile in ["dev", "release", "test", "bench"].into_iter().chain(own_profile.as_deref())
        {
            let profile = profile.to_uppercase().replace('-', "_");
            self.variables.extend(
                PROFILE_SETTINGS.map(|setting| format!("CARGO_PROFILE_{profile}_{setting}")),
            );
        }
        missing
    }

    /// Each place where cargo would find settings.
    fn configuration(&self, env: &Environment) -> impl Iterator<Item = PathBuf> + use<> {
        let home = env.path("CARGO_HOME").or_else(|| Some(env::home_dir()?.join(".cargo")));
        let folders = self
            .working_folders
            .iter()
            .flat_map(|folder| folder.ancestors())
            .map(|folder| folder.join(".cargo"));
        let places = |folder: PathBuf| {
            // A project's may have files that its settings include. A home has far more than settings.
            let is_home = Some(&folder) == home.as_ref()
                || ["registry", "bin", "git"].iter().any(|name| folder.join(name).exists());
            if is_home || !folder.exists() {
                vec![folder.join("config.toml"), folder.join("config")]
            } else {
                vec![folder]
            }
        };
        folders.chain(home.clone()).flat_map(places).collect::<Vec<_>>().into_iter()
    }
}

/// The files in one of rustc's own lists of sources, which has an empty rule for each.
pub fn sources_in(list: &Path) -> BTreeSet<PathBuf> {
    let text = fs::read_to_string(list).unwrap_or_default();
    text.lines()
        .filter_map(|line| line.strip_suffix(':'))
        .map(|file| file.replace("\\ ", " ").into())
        .collect()
}

fn files_below(folder: &Path, is_skipped: &dyn Fn(&Path) -> bool) -> Vec<PathBuf> {
    let entries = store::entries_named(folder, "").into_iter().filter(|entry| !is_skipped(entry));
    let expand = |entry: PathBuf| match entry.is_dir() && !entry.is_symlink() {
        true => files_below(&entry, is_skipped),
        false => vec![entry],
    };
    entries.flat_map(expand).collect()
}

/// cargo takes a missing file to be changed. But in a folder it passes over a link until the link's target appears.
fn links_to(missing: &BTreeSet<PathBuf>, target_folder: &Path) -> Result<PathBuf> {
    let folder = target_folder.join("watched").join(digest(missing));
    let backdate =
        |path: &Path| filetime::set_symlink_file_times(path, FileTime::zero(), FileTime::zero());
    fs::create_dir_all(&folder).cannot("create", &folder)?;
    for (index, target) in missing.iter().enumerate() {
        let link = folder.join(index.to_string());
        // An earlier build, or one beside this, may have made it.
        symlink(target, &link)
            .or_else(|error| link.read_link().map(drop).map_err(|_| error))
            .cannot("create", &link)?;
        backdate(&link).cannot("write", &link)?;
    }
    backdate(&folder).cannot("write", &folder)?;
    Ok(folder)
}
