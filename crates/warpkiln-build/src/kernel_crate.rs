//! Finds the kernel crate, and the workspace to build it in.
//!
//! The kernel crate of a library is not in the workspace that is being built. Its own may be read-only, have other
//! versions in its lock file, or not be there at all. So it is built in a [`Wrapper`]. So is any kernel crate that lacks a
//! feature which the host gives to one of its indirect dependencies.

use crate::{
    CudaBuilderError, NvvmArch, Result,
    cargo::{
        device::{self, DeviceCargo},
        unit_graph::Crate,
        watch::Inputs,
    },
    host::{HostPlan, Pins},
    wrapper::{Dependency, Wrapper, read_manifest},
};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use toml_edit::{Item, TableLike};
use warpkiln_toolkit::{Compiler, Environment};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum KernelCrate {
    /// Its folder, or its Cargo.toml.
    At(PathBuf),
    /// The name of a package that the build script's own depends on.
    Dependency(String),
}

impl KernelCrate {
    /// If it is given by its folder. That must exist.
    pub fn manifest(&self) -> Result<Option<PathBuf>> {
        match self {
            Self::At(path) => manifest_at(path).map(Some),
            Self::Dependency(_) => Ok(None),
        }
    }

    pub fn open(
        &self,
        env: &Environment,
        compiler: &Compiler,
        arch: NvvmArch,
        host: Option<&HostPlan>,
        pins: &Pins,
        inputs: &mut Inputs,
    ) -> Result<DeviceCargo> {
        let in_place = |manifest| Ok(DeviceCargo::new(env, compiler, manifest, arch)?);
        let (host, wrapper) = match (self, host) {
            (Self::At(path), _) => {
                let manifest = manifest_at(path)?;
                let wrapped = |host| {
                    Some((
                        host,
                        wrapper_if_needed(compiler, host, HostPlan::at(host, &manifest)?, pins)?,
                    ))
                };
                let Some(wrapped) = host.and_then(wrapped) else { return in_place(manifest) };
                wrapped
            }
            (Self::Dependency(name), None) => {
                return Err(CudaBuilderError::NoSuchDependency(name.clone()));
            }
            (Self::Dependency(name), Some(host)) => {
                match find_dependency(compiler, host, name, pins)? {
                    Ok(wrapper) => (host, wrapper),
                    Err(folder) => return in_place(manifest_at(&folder)?),
                }
            }
        };
        wrapper.open(env, compiler, arch, host, pins, inputs)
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
    pins: &Pins,
) -> Result<Result<Wrapper, PathBuf>> {
    let missing = || CudaBuilderError::NoSuchDependency(name.into());
    if let Some(own) = host.at(&host.manifest) {
        let mut dependencies = own.dependencies.iter().filter_map(|id| host.find(id));
        let kernels =
            dependencies.find(|dependency| dependency.name == name).ok_or_else(missing)?;
        return Ok(wrapper_if_needed(compiler, host, kernels, pins)
            .ok_or(kernels.manifest().ok_or_else(missing)?));
    }
    // `cargo install` cannot be asked for its plan.
    let metadata = device::read_metadata(compiler.for_host(), &host.manifest)?;
    let own = metadata.packages.iter().filter(|package| package.manifest_path == host.manifest);
    let declared = own
        .flat_map(|own| &own.dependencies)
        .find(|dependency| dependency.name == name)
        .ok_or_else(missing)?;
    if let Some(path) = &declared.path {
        return Ok(Err(path.into()));
    }
    let kernels = Dependency::declared(KEY, declared, None);
    Ok(Ok(around(name, kernels, Vec::new(), metadata.workspace_root.clone().into())))
}

/// The wrapper's name for the kernel crate.
const KEY: &str = "kernels";

fn wrapper_if_needed(
    compiler: &Compiler,
    host: &HostPlan,
    kernels: &Crate,
    pins: &Pins,
) -> Option<Wrapper> {
    if pins.is_empty() && kernels.is_local() && host.at(&host.manifest)?.is_root() {
        return None;
    }
    let outer = host.outer_workspace(compiler)?;
    if pins.is_empty() && outer.workspace_members.iter().any(|member| member.repr == kernels.id) {
        return None;
    }
    let declared = read_manifest(&kernels.manifest()?);
    let features = declared
        .get("features")
        .and_then(Item::as_table_like)
        .into_iter()
        .flat_map(TableLike::iter);
    let features = features.map(|(name, _)| name).filter(|&name| name != "default");
    let features = features.map(|name| (name.into(), format!("{KEY}/{name}"))).collect();
    // The host's features are asked for one by one.
    Some(around(
        &kernels.name,
        Dependency::on(KEY, kernels)?,
        features,
        outer.workspace_root.into(),
    ))
}

fn around(
    name: &str,
    kernels: Dependency,
    features: Vec<(String, String)>,
    workspace: PathBuf,
) -> Wrapper {
    Wrapper {
        name: name.into(),
        dependencies: vec![kernels],
        features,
        source: "extern crate kernels;\n",
        workspace,
    }
}
