//! A package that the builder writes, to have cargo build other packages for the GPU as they are built for the host.
//!
//! It has the outer workspace's lock file, patches and settings, and can turn on a feature of any package at all.

use crate::{
    CudaBuilderError, NvvmArch, Result,
    cargo::{
        arguments, build_script,
        device::DeviceCargo,
        unit_graph::{self, Crate},
        watch::Inputs,
    },
    digest,
    host::{HostPlan, Pins},
};
use cargo_metadata::Dependency as Declared;
use percent_encoding::percent_decode_str;
use std::{
    fs,
    path::{Path, PathBuf},
};
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, value};
use warpkiln_toolkit::{Compiler, Environment, IoContext, store};

pub struct Wrapper {
    /// That of the package which it stands for.
    pub name: String,
    pub dependencies: Vec<Dependency>,
    /// Each of its own, with the one that it turns on.
    pub features: Vec<(String, String)>,
    pub source: &'static str,
    /// The outer one's root.
    pub workspace: PathBuf,
}

#[derive(Clone)]
pub struct Dependency {
    /// Its key in the manifest.
    pub key: String,
    package: String,
    /// Where it comes from.
    entry: InlineTable,
    /// cargo's package ID, if the host has it too.
    id: Option<String>,
    pub features: Vec<String>,
    pub has_default_features: bool,
    /// Such as `cfg(unix)`.
    pub platform: Option<String>,
}

impl Dependency {
    /// On that very package, with no features.
    pub fn on(key: &str, package: &Crate) -> Option<Self> {
        let source = package.id.rsplit_once('#')?.0;
        let mut entry = source_entry(source, &format!("={}", package.version));
        if package.is_local() {
            entry.insert("path", package.manifest()?.parent()?.to_str()?.into());
        }
        Some(Self { id: Some(package.id.clone()), ..Self::new(key, &package.name, entry) })
    }

    /// As another package has declared it. `found` is what cargo chose for the host.
    pub fn declared(key: &str, declared: &Declared, found: Option<&Crate>) -> Self {
        let as_written = || {
            let source = declared.source.as_ref().map_or("path+", |source| &source.repr);
            let mut entry = source_entry(source, &declared.req.to_string());
            entry.extend(declared.path.as_ref().map(|path| ("path", path.as_str())));
            Self::new(key, &declared.name, entry)
        };
        Self {
            features: declared.features.clone(),
            has_default_features: declared.uses_default_features,
            platform: declared.target.as_ref().map(ToString::to_string),
            ..found.and_then(|found| Self::on(key, found)).unwrap_or_else(as_written)
        }
    }

    /// On the package of that manifest and that ID.
    pub fn at(package: &str, manifest: &Path, id: &str, features: &[&str]) -> Self {
        let entry =
            InlineTable::from_iter([("path", &*manifest.with_file_name("").to_string_lossy())]);
        let features = features.iter().map(|&feature| feature.into()).collect();
        Self { id: Some(id.into()), features, ..Self::new(package, package, entry) }
    }

    fn new(key: &str, package: &str, entry: InlineTable) -> Self {
        let (id, features, platform) = Default::default();
        Self {
            key: key.into(),
            package: package.into(),
            entry,
            id,
            features,
            has_default_features: false,
            platform,
        }
    }
}

impl Wrapper {
    pub fn open(
        &self,
        env: &Environment,
        compiler: &Compiler,
        arch: NvvmArch,
        host: &HostPlan,
        pins: &Pins,
        inputs: &mut Inputs,
    ) -> Result<DeviceCargo> {
        let mut cargo = DeviceCargo::new(env, compiler, self.write(env, pins, inputs)?, arch)?;
        cargo.package = self.name.clone();
        cargo.working_folder = host.folder.clone();
        let outer = arguments::of_outer_cargo();
        cargo.settings = arguments::about_settings(&outer).into_iter().map(String::from).collect();
        cargo.outer_workspace = Some(self.workspace.clone());
        Ok(cargo)
    }

    fn manifest(&self, pins: &Pins) -> DocumentMut {
        let mut manifest: DocumentMut =
            "[package]\nedition = \"2024\"\n[workspace]\n[features]\n".parse().expect("TOML");
        manifest["package"]["name"] = value(format!("{}-on-gpu", self.name));
        for (own, implied) in &self.features {
            manifest["features"][own] = value(Array::from_iter([implied]));
        }
        let mut dependencies = self.dependencies.clone();
        for (number, (package, features)) in pins.values().enumerate() {
            let is_it = |other: &Dependency| other.id.as_ref() == Some(&package.id);
            // cargo refuses one package under two names.
            let key = dependencies.iter().find(|other| is_it(other)).map(|other| other.key.clone());
            let pin = Dependency::on(&key.unwrap_or(format!("warpkiln_pin_{number}")), package);
            dependencies.extend(
                pin.map(|pin| Dependency { features: features.iter().cloned().collect(), ..pin }),
            );
        }
        for Dependency {
            key,
            package,
            mut entry,
            mut features,
            mut has_default_features,
            platform,
            ..
        } in dependencies
        {
            let mut table = manifest.as_table_mut();
            for name in
                platform.iter().flat_map(|platform| ["target", platform]).chain(["dependencies"])
            {
                table = table
                    .entry(name)
                    .or_insert(Table::new().into())
                    .as_table_mut()
                    .expect("we made it");
            }
            if let Some(earlier) = table.get(&key) {
                let listed = earlier["features"].as_array().into_iter().flatten();
                features.extend(listed.filter_map(|feature| feature.as_str().map(String::from)));
                has_default_features |= earlier["default-features"].as_bool() == Some(true);
            }
            // With this key, cargo would not use the library's own name.
            entry.extend((key != package).then_some(("package", package)));
            entry.insert("default-features", has_default_features.into());
            entry.insert("features", Array::from_iter(features).into());
            table[&key] = value(entry);
        }
        if let Some(mut patches) = read_manifest(&self.workspace.join("Cargo.toml")).remove("patch")
        {
            for patch in members(&mut patches).flat_map(members) {
                if let Some(path) = patch.get("path").and_then(Item::as_str) {
                    patch["path"] = value(&*self.workspace.join(path).to_string_lossy());
                }
            }
            manifest["patch"] = patches;
        }
        manifest
    }

    /// Returns its manifest.
    fn write(&self, env: &Environment, pins: &Pins, inputs: &mut Inputs) -> Result<PathBuf> {
        let outer = ["Cargo.toml", "Cargo.lock"].map(|name| self.workspace.join(name));
        let (manifest, lock) =
            (self.manifest(pins).to_string(), fs::read(&outer[1]).unwrap_or_default());
        inputs.files.extend(outer.into_iter().filter(|file| file.exists()));

        // cargo prunes the copy of the lock file, so the folder's name says what it was made from.
        let target_folder =
            build_script::outer_target_folder(env).ok_or(CudaBuilderError::NotInBuildScript)?;
        let folder = target_folder.join(format!(
            "warpkiln/wrappers/{}-{}",
            self.name,
            digest((&manifest, &lock))
        ));
        let files = [
            ("Cargo.toml", manifest.as_bytes()),
            ("Cargo.lock", &lock),
            ("src/lib.rs", self.source.as_bytes()),
        ];
        store::populate(
            &folder,
            |folder| folder.join("Cargo.toml").exists(),
            |empty| {
                (files.iter().filter(|(_, bytes)| !bytes.is_empty()))
                    .try_for_each(|(name, bytes)| store::write(&empty.join(name), bytes))
            },
        )?;
        Ok(folder.join("Cargo.toml").canonicalize().cannot("find", folder)?)
    }
}

/// cargo has read it already, so it is sound.
pub fn read_manifest(path: &Path) -> DocumentMut {
    fs::read_to_string(path).unwrap_or_default().parse().unwrap_or_default()
}

fn members(table: &mut Item) -> impl Iterator<Item = &mut Item> {
    table.as_table_like_mut().into_iter().flat_map(|table| table.iter_mut().map(|(_, item)| item))
}

/// From cargo's name for a source, such as `git+URL?branch=main`.
fn source_entry(source: &str, requirement: &str) -> InlineTable {
    // `*` would refuse a pre-release.
    let mut entry = InlineTable::from_iter(
        Some(("version", requirement))
            .filter(|_| requirement != "*" || source.starts_with("registry")),
    );
    if let Some(address) = source.strip_prefix("git+") {
        let (url, query) = address.split_once('?').unwrap_or((address, ""));
        entry.insert("git", url.into());
        if let Some((kind, reference)) = query.split_once('=') {
            entry.insert(kind, percent_decode_str(reference).decode_utf8_lossy().as_ref().into());
        }
    } else if !unit_graph::is_local(source) {
        entry.insert("registry-index", source.trim_start_matches("registry+").into());
    }
    entry
}
