//! Finds the kernel crate, and the workspace to build it in.
//!
//! The kernel crate of a library is not in the workspace that is being built. Its own may be read-only, have other
//! versions in its lock file, or not be there at all. So it is built as the one dependency of a package that we write,
//! which has the outer workspace's lock file, patches and settings.

use crate::{
    CudaBuilderError, NvvmArch, Result,
    cargo::{
        arguments, build_script,
        device::{self, DeviceCargo},
        unit_graph::{self, Crate},
        watch::Inputs,
    },
    digest,
    host::HostPlan,
};
use percent_encoding::percent_decode_str;
use std::{
    fs,
    path::{Path, PathBuf},
};
use toml_edit::{Array, DocumentMut, InlineTable, Item, TableLike, value};
use warpkiln_toolkit::{Compiler, Environment, IoContext, store};

#[derive(Clone, Debug)]
pub enum KernelCrate {
    /// Its folder, or its Cargo.toml.
    At(PathBuf),
    /// The name of a package that the build script's own depends on.
    Dependency(String),
}

impl KernelCrate {
    /// Fails early if there is no such folder.
    pub fn check(&self) -> Result<()> {
        match self {
            Self::At(path) => manifest_at(path).map(drop),
            Self::Dependency(_) => Ok(()),
        }
    }

    pub fn open(
        &self,
        env: &Environment,
        compiler: &Compiler,
        arch: NvvmArch,
        host: Option<&HostPlan>,
        inputs: &mut Inputs,
    ) -> Result<DeviceCargo> {
        let in_place = |manifest| Ok(DeviceCargo::new(env, compiler, manifest, arch)?);
        let (host, wrapper) = match (self, host) {
            (Self::At(path), _) => {
                let manifest = manifest_at(path)?;
                let wrapped = |host| {
                    Some((
                        host,
                        Wrapper::if_needed(compiler, host, HostPlan::at(host, &manifest)?)?,
                    ))
                };
                let Some(wrapped) = host.and_then(wrapped) else { return in_place(manifest) };
                wrapped
            }
            (Self::Dependency(name), None) => {
                return Err(CudaBuilderError::NoSuchDependency(name.clone()));
            }
            (Self::Dependency(name), Some(host)) => match find_dependency(compiler, host, name)? {
                Ok(wrapper) => (host, wrapper),
                Err(folder) => return in_place(manifest_at(&folder)?),
            },
        };
        let mut cargo = in_place(wrapper.write(env, inputs)?)?;
        cargo.working_folder = host.folder.clone();
        cargo.settings = arguments::about_settings(&arguments::of_outer_cargo())
            .into_iter()
            .map(String::from)
            .collect();
        cargo.is_wrapper = true;
        Ok(cargo)
    }
}

fn manifest_at(path: &Path) -> Result<PathBuf> {
    let manifest = if path.is_dir() { path.join("Cargo.toml") } else { path.into() };
    let found = manifest.canonicalize().ok().filter(|manifest| manifest.is_file());
    found.ok_or_else(|| {
        CudaBuilderError::CratePathDoesntExist(std::path::absolute(path).unwrap_or(path.into()))
    })
}

/// Its wrapper, or else where to build it in place.
fn find_dependency(
    compiler: &Compiler,
    host: &HostPlan,
    name: &str,
) -> Result<Result<Wrapper, PathBuf>> {
    let missing = || CudaBuilderError::NoSuchDependency(name.into());
    if let Some(own) = host.at(&host.manifest) {
        let mut dependencies = own.dependencies.iter().filter_map(|id| host.find(id));
        let kernels =
            dependencies.find(|dependency| dependency.name == name).ok_or_else(missing)?;
        return Ok(Wrapper::if_needed(compiler, host, kernels)
            .ok_or(kernels.manifest().ok_or_else(missing)?));
    }
    // `cargo install` cannot be asked for its plan.
    let metadata = device::read_metadata(compiler.for_host(), &host.manifest)?;
    let own = metadata.packages.iter().filter(|package| package.manifest_path == host.manifest);
    let declared = own
        .flat_map(|own| &own.dependencies)
        .find(|dependency| dependency.name == name)
        .ok_or_else(missing)?;
    let Some(source) = &declared.source else {
        return Ok(Err(declared.path.clone().ok_or_else(missing)?.into()));
    };
    let mut entry = source_entry(name, &source.repr, &declared.req.to_string());
    entry.insert("default-features", declared.uses_default_features.into());
    entry.insert("features", Array::from_iter(&declared.features).into());
    Ok(Ok(Wrapper {
        name: name.into(),
        entry,
        features: Vec::new(),
        workspace: metadata.workspace_root.into(),
    }))
}

struct Wrapper {
    /// The kernel crate's.
    name: String,
    /// How to depend on it.
    entry: InlineTable,
    /// All that it has.
    features: Vec<String>,
    /// The outer one's root.
    workspace: PathBuf,
}

impl Wrapper {
    fn if_needed(compiler: &Compiler, host: &HostPlan, kernels: &Crate) -> Option<Self> {
        if kernels.is_local() && host.at(&host.manifest)?.is_root() {
            return None;
        }
        let outer = host.crates.iter().find(|member| member.is_root())?.manifest()?;
        let metadata = device::read_metadata(compiler.for_host(), &outer).ok()?;
        if metadata.workspace_members.iter().any(|member| member.repr == kernels.id) {
            return None;
        }
        let (manifest, source) = (kernels.manifest()?, kernels.id.rsplit_once('#')?.0);
        let mut entry = source_entry(&kernels.name, source, &format!("={}", kernels.version));
        if unit_graph::is_local(source) {
            entry.insert("path", manifest.parent()?.to_str()?.into());
        }
        // The host's features are asked for one by one.
        entry.insert("default-features", false.into());
        let declared = read_manifest(&manifest);
        let features = declared
            .get("features")
            .and_then(Item::as_table_like)
            .into_iter()
            .flat_map(TableLike::iter);
        let features =
            features.map(|(name, _)| name.into()).filter(|name| name != "default").collect();
        Some(Self {
            name: kernels.name.clone(),
            entry,
            features,
            workspace: metadata.workspace_root.into(),
        })
    }

    /// Returns its manifest.
    fn write(self, env: &Environment, inputs: &mut Inputs) -> Result<PathBuf> {
        let [outer_manifest, outer_lock] =
            ["Cargo.toml", "Cargo.lock"].map(|name| self.workspace.join(name));
        let mut manifest: DocumentMut =
            "[package]\nedition = \"2024\"\n[workspace]\n[dependencies]\n[features]\n"
                .parse()
                .expect("TOML");
        manifest["package"]["name"] = value(format!("{}-on-gpu", self.name));
        manifest["dependencies"]["kernels"] = value(self.entry);
        for feature in &self.features {
            manifest["features"][feature] = value(Array::from_iter([format!("kernels/{feature}")]));
        }
        if let Some(mut patches) = read_manifest(&outer_manifest).remove("patch") {
            for patch in members(&mut patches).flat_map(members) {
                if let Some(path) = patch.get("path").and_then(Item::as_str) {
                    patch["path"] = value(&*self.workspace.join(path).to_string_lossy());
                }
            }
            manifest["patch"] = patches;
        }
        let (manifest, lock) = (manifest.to_string(), fs::read(&outer_lock).unwrap_or_default());
        inputs.files.extend([outer_manifest, outer_lock].into_iter().filter(|file| file.exists()));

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
            ("src/lib.rs", b"extern crate kernels;\n"),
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
fn read_manifest(path: &Path) -> DocumentMut {
    fs::read_to_string(path).unwrap_or_default().parse().unwrap_or_default()
}

fn members(table: &mut Item) -> impl Iterator<Item = &mut Item> {
    table.as_table_like_mut().into_iter().flat_map(|table| table.iter_mut().map(|(_, item)| item))
}

/// From cargo's name for a source, such as `git+URL?branch=main`.
fn source_entry(name: &str, source: &str, requirement: &str) -> InlineTable {
    let mut entry = InlineTable::from_iter([("package", name), ("version", requirement)]);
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
