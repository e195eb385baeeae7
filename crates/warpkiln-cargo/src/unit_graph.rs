//! cargo's plan for a build: each crate, with the features and the profile that it really gets.
//!
//! `cargo metadata` would download crates that the build does not use, and mix the host's features with the GPU's.

use serde_json::Value;
use std::{
    collections::{BTreeSet, VecDeque},
    path::{Path, PathBuf},
    process::Command,
};

/// The package that every kernel needs. Its features are ours to keep in step, not the user's.
pub const DEVICE_LIBRARY: &str = "warpkiln-std";

/// The part of a profile that changes what a program does.
#[derive(Clone, Copy, PartialEq)]
pub struct Checks {
    pub debug_assertions: bool,
    pub overflow_checks: bool,
}

#[derive(Clone)]
pub struct Crate {
    /// cargo's package ID.
    pub id: String,
    pub name: String,
    pub version: String,
    pub root_file: PathBuf,
    pub features: Vec<String>,
    pub checks: Checks,
    pub is_unoptimised: bool,
    /// Whether it depends on [`DEVICE_LIBRARY`], and so may have kernels.
    pub is_device_code: bool,
    /// Their package IDs.
    pub dependencies: Vec<String>,
    /// The names on a shortest way here from a root, both ends included.
    pub chain: Vec<String>,
}

impl Crate {
    /// Whether the user can edit it.
    pub fn is_local(&self) -> bool {
        is_local(&self.id)
    }

    /// In a build for the GPU, that is the kernel crate.
    pub fn is_root(&self) -> bool {
        self.chain.len() == 1
    }

    pub fn manifest(&self) -> Option<PathBuf> {
        manifests_above(&self.root_file).next()
    }
}

pub fn is_local(id: &str) -> bool {
    id.starts_with("path+")
}

/// From a package ID: `URL#name@version`, or `URL#version` if the URL ends with the name.
pub fn name_and_version(id: &str) -> Option<(&str, &str)> {
    let (url, fragment) = id.rsplit_once('#')?;
    Some(fragment.split_once('@').unwrap_or((url.split('?').next()?.rsplit('/').next()?, fragment)))
}

/// Each Cargo.toml at `path` or in a folder above it, nearest first.
pub fn manifests_above(path: &Path) -> impl Iterator<Item = PathBuf> {
    path.ancestors().map(|folder| folder.join("Cargo.toml")).filter(|manifest| manifest.is_file())
}

/// One step of the plan, which may be for a macro or a build script.
pub struct Unit<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub root_file: &'a Path,
    pub is_build_script: bool,
    /// Their places among the units.
    pub dependencies: Vec<usize>,
}

pub struct UnitGraph(Value);

impl UnitGraph {
    /// Takes a cargo command that would build. None if it fails.
    pub fn read(command: Command) -> Option<Self> {
        serde_json::from_str(&stdout_of(command)?).ok().map(Self)
    }

    pub fn units<'a>(&'a self) -> Option<Vec<Unit<'a>>> {
        let read = |unit: &'a Value| {
            let (id, dependencies) = (unit["pkg_id"].as_str()?, unit["dependencies"].as_array()?);
            Some(Unit {
                id,
                name: name_and_version(id)?.0,
                root_file: unit["target"]["src_path"].as_str()?.as_ref(),
                is_build_script: unit["target"]["kind"][0] == "custom-build",
                dependencies: (dependencies
                    .iter()
                    .map(|each| Some(each["index"].as_u64()? as usize)))
                .collect::<Option<_>>()?,
            })
        };
        self.0["units"].as_array()?.iter().map(read).collect()
    }

    /// The crates that end up in what is being built, roots first. Macros and build scripts are left out.
    pub fn linked(&self) -> Option<Vec<Crate>> {
        let unit_at = |index: &Value| Some(&self.0["units"][index.as_u64()? as usize]);
        let mut queue: VecDeque<_> =
            self.0["roots"].as_array()?.iter().map(|index| (index, Vec::new())).collect();
        let (mut crates, mut seen) = (Vec::new(), BTreeSet::new());
        while let Some((index, mut chain)) = queue.pop_front() {
            let unit = unit_at(index)?;
            let is_tool =
                matches!(unit["target"]["kind"][0].as_str()?, "custom-build" | "proc-macro");
            if is_tool || !seen.insert(index.as_u64()) {
                continue;
            }
            let (id, profile) = (unit["pkg_id"].as_str()?, &unit["profile"]);
            let (name, version) = name_and_version(id)?;
            let dependencies =
                unit["dependencies"].as_array()?.iter().map(|dependency| &dependency["index"]);
            let name_at = |index| Some(name_and_version(unit_at(index)?["pkg_id"].as_str()?)?.0);
            chain.push(name.to_owned());
            queue.extend(dependencies.clone().map(|index| (index, chain.clone())));
            crates.push(Crate {
                id: id.into(),
                name: name.into(),
                version: version.into(),
                root_file: unit["target"]["src_path"].as_str()?.into(),
                features: serde_json::from_value(unit["features"].clone()).ok()?,
                checks: Checks {
                    debug_assertions: profile["debug_assertions"].as_bool()?,
                    overflow_checks: profile["overflow_checks"].as_bool()?,
                },
                is_unoptimised: profile["opt_level"] == "0",
                dependencies: (dependencies.clone().filter_map(unit_at))
                    .filter_map(|unit| Some(unit["pkg_id"].as_str()?.into()))
                    .collect(),
                is_device_code: dependencies.filter_map(name_at).any(|name| name == DEVICE_LIBRARY),
                chain,
            });
        }
        Some(crates)
    }
}

pub fn stdout_of(mut command: Command) -> Option<String> {
    let output = command.output().ok().filter(|output| output.status.success())?;
    String::from_utf8(output.stdout).ok()
}

/// Whether the user can edit it.
pub fn is_own(id: &str) -> bool {
    is_local(id) && name_and_version(id).is_some_and(|(name, _)| !name.starts_with("warpkiln"))
}
