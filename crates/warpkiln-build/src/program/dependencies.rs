//! Has cargo build for the GPU what a crate depends on, with the host's features and checks.

use super::invocation::Invocation;
use crate::{
    NvvmArch, Result,
    cargo::{
        archive, device,
        unit_graph::{Crate, UnitGraph},
        watch::Inputs,
    },
    diagnose, digest, embed,
    host::{self, HostPlan, Wishes},
    sysroot,
    wrapper::{Dependency, Wrapper},
};
use cargo_metadata::{DependencyKind, Package};
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};
use warpkiln_toolkit::{Compiler, Environment, IoContext, store};

#[derive(Serialize, Deserialize)]
pub struct Dependencies {
    /// The options with which cargo would compile for the GPU a crate that uses them.
    pub options: Vec<String>,
    /// Each comes before those that it uses.
    pub libraries: Vec<PathBuf>,
    /// The folders of those that the user can edit.
    pub own_packages: Vec<PathBuf>,
    pub inputs: Inputs,
    stamp: String,
}

pub struct Request<'a> {
    pub env: &'a Environment,
    pub compiler: &'a Compiler,
    pub arch: NvvmArch,
    pub wishes: Wishes<'a>,
    pub on_host: &'a Invocation,
    /// The crate's own, for what is kept between builds.
    pub folder: &'a Path,
}

impl Request<'_> {
    /// Those of the last build, if nothing has changed. Asking cargo would take as long as the rest of a small build.
    pub fn kept(&self) -> Option<Dependencies> {
        let kept: Dependencies = serde_json::from_slice(&fs::read(self.record()).ok()?).ok()?;
        (kept.stamp == self.stamp(&kept)).then_some(kept)
    }

    pub fn build(&self) -> Result<Dependencies> {
        let Self { env, compiler, arch, wishes, .. } = self;
        let mut inputs = Inputs::default();
        let plan = HostPlan::read(env, compiler, &mut inputs);
        let wrapper = self.wrapper(&plan)?;
        let (cargo, build) = host::follow(Some(&plan), wishes, |pins| {
            let mut cargo = wrapper.open(env, compiler, *arch, &plan, pins, &mut inputs)?;
            cargo.is_as_linux = true;
            Ok(cargo)
        })?;
        let recorded = self.folder.join("arguments");
        let artifacts = archive::build_dependencies(
            &cargo,
            build.release,
            &build.arguments,
            &recorded,
            &mut inputs,
        )
        .map_err(|failure| diagnose::explain_for_program(failure, &cargo, &build))?;
        let recorded = Invocation::parse(&fs::read_to_string(&recorded).cannot("read", recorded)?);
        let of_wrapper = [
            "--crate-name",
            "--crate-type",
            "--edition",
            "--remap-path-prefix",
            "--extern=warpkiln_pin_",
            "-Cmetadata",
            "-Cextra-filename",
        ];
        let crates = UnitGraph::read(cargo.planning(build.release, &build.arguments))
            .and_then(|plan| plan.linked());
        let rlib = |member: &&Crate| {
            let artifact =
                artifacts.iter().find(|artifact| artifact.package_id.repr == member.id)?;
            artifact
                .filenames
                .iter()
                .find(|file| file.extension() == Some("rlib"))
                .map(PathBuf::from)
        };
        let own = embed::own_crates(&artifacts).filter_map(|member| member.manifest_path.parent());
        inputs.settle(env, &cargo.target_folder);
        let mut built = Dependencies {
            options: recorded.options_but(&of_wrapper).cloned().collect(),
            libraries: (users_first(&crates.unwrap_or_default()).iter().skip(1).filter_map(rlib))
                .chain(sysroot::rlibs(&cargo.sysroot))
                .collect(),
            own_packages: own
                .map(PathBuf::from)
                .chain([plan.manifest.with_file_name("")])
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect(),
            inputs,
            stamp: String::new(),
        };
        built.stamp = self.stamp(&built);
        store::write(&self.record(), serde_json::json!(built).to_string().as_bytes())?;
        Ok(built)
    }

    fn record(&self) -> PathBuf {
        self.folder.join("dependencies.json")
    }

    /// The host's arguments name its dependencies by a hash of their features.
    fn stamp(&self, built: &Dependencies) -> String {
        let libraries = Vec::from_iter(built.libraries.iter().map(|file| store::identity(file)));
        let Self { on_host, arch, compiler, .. } = self;
        digest((
            on_host,
            arch,
            &compiler.rustc,
            libraries,
            built.inputs.state(self.env),
            warpkiln_backend::SOURCE_HASH,
        ))
    }

    /// It depends on what the crate does, for each platform.
    fn wrapper(&self, plan: &HostPlan) -> Result<Wrapper> {
        let metadata = device::read_metadata(self.compiler.for_host(), &plan.manifest)?;
        let is_own = |package: &&Package| {
            package.manifest_path.canonicalize().ok() == plan.manifest.canonicalize().ok()
        };
        let package = metadata.packages.iter().find(is_own);
        let package =
            package.ok_or_else(|| warpkiln_cargo::Error::NotAPackage(plan.manifest.clone()))?;
        let source = self.on_host.source().canonicalize().ok();
        let is_this =
            |target: &&cargo_metadata::Target| target.src_path.canonicalize().ok() == source;
        let is_library = |target: &cargo_metadata::Target| target.is_lib() || target.is_rlib();
        let target = package.targets.iter().find(is_this);
        let has_dev_dependencies = self.on_host.value("--test").is_some()
            || target
                .is_some_and(|target| target.is_example() || target.is_test() || target.is_bench());

        let features = self.on_host.features();
        let implied = Vec::from_iter(
            features.iter().filter_map(|&feature| package.features.get(feature)).flatten(),
        );
        let mut further = BTreeMap::<_, Vec<_>>::new();
        for (dependency, feature) in implied.iter().filter_map(|implied| implied.split_once('/')) {
            further.entry(dependency).or_default().push(feature.to_owned());
        }
        let units =
            Vec::from_iter(plan.crates.iter().filter(|member| member.id == package.id.repr));
        let mut dependencies = Vec::new();
        for declared in &package.dependencies {
            let key = declared.rename.as_ref().unwrap_or(&declared.name);
            let is_used = match declared.kind {
                DependencyKind::Normal => {
                    !declared.optional
                        || implied.contains(&&format!("dep:{key}"))
                        || further.contains_key(&**key)
                }
                DependencyKind::Development => has_dev_dependencies,
                _ => false,
            };
            let is_it = |found: &&Crate| {
                found.name == declared.name
                    && found.version.parse().is_ok_and(|version| declared.req.matches(&version))
            };
            let found = units
                .iter()
                .flat_map(|unit| &unit.dependencies)
                .filter_map(|id| plan.find(id))
                .find(is_it);
            let mut dependency = Dependency::declared(key, declared, found);
            for name in [key.clone(), format!("{key}?")] {
                dependency.features.extend(further.get(&*name).into_iter().flatten().cloned());
            }
            dependencies.extend(is_used.then_some(dependency));
        }
        if package.targets.iter().any(is_library) && !target.is_some_and(is_library) {
            dependencies.push(Dependency::at(
                &package.name,
                &plan.manifest,
                &package.id.repr,
                &features,
            ));
        }
        let workspace = plan
            .outer_workspace(self.compiler)
            .map_or(metadata.workspace_root.clone(), |outer| outer.workspace_root);
        Ok(Wrapper {
            name: package.name.to_string(),
            dependencies,
            features: Vec::new(),
            source: "\n",
            workspace: workspace.into(),
        })
    }
}

/// Topologically sorted, from the first crate.
fn users_first(crates: &[Crate]) -> Vec<&Crate> {
    fn visit<'a>(member: &'a Crate, crates: &'a [Crate], sorted: &mut Vec<&'a Crate>) {
        if sorted.iter().all(|other| other.id != member.id) {
            let used = crates
                .iter()
                .filter(|other| other.id != member.id && member.dependencies.contains(&other.id));
            used.for_each(|other| visit(other, crates, sorted));
            sorted.insert(0, member);
        }
    }
    let mut sorted = Vec::new();
    crates.first().inspect(|first| visit(first, crates, &mut sorted));
    sorted
}
