//! Makes the GPU's build the same program as the host's: the same features, overflow checks and debug assertions.
//!
//! cargo tells a build script neither. So the outer cargo's command is run again, asking only for its plan.

mod features;
mod glam;
mod plan;

pub use plan::HostPlan;

use crate::{
    CudaBuilderError, Result,
    cargo::{
        device::DeviceCargo,
        unit_graph::{Checks, Crate, UnitGraph},
    },
};
use std::collections::{BTreeMap, BTreeSet};

/// By package ID, the features that only a wrapper can turn on.
pub type Pins = BTreeMap<String, (Crate, BTreeSet<String>)>;

/// What the builder was told.
#[derive(Clone, Copy)]
pub struct Wishes<'a> {
    pub release: Option<bool>,
    pub arguments: &'a [String],
    pub may_differ: &'a [String],
    /// Whether the host will launch the kernels by their types, and so counts on having the same ones.
    pub is_embedded: bool,
    pub has_variables: bool,
}

/// How to run cargo for the GPU.
pub struct DeviceBuild {
    pub release: bool,
    pub arguments: Vec<String>,
    /// The features that are on only because the host has them, as `package/feature`.
    from_host: Vec<String>,
    /// Those that need not be the same on both sides.
    pub may_differ: Vec<String>,
    /// Those that it builds, if cargo could tell.
    pub crates: Vec<Crate>,
}

/// There is a plan only in a build script or a macro. `open` is called again for as long as features are missing.
pub fn follow(
    host: Option<&HostPlan>,
    wishes: &Wishes,
    mut open: impl FnMut(&Pins) -> Result<DeviceCargo>,
) -> Result<(DeviceCargo, DeviceBuild)> {
    let (mut pins, mut is_as_linux) = (Pins::new(), false);
    loop {
        let mut cargo = open(&pins)?;
        cargo.is_as_linux |= is_as_linux;
        if wishes.has_variables {
            cargo.keep_variables();
        }
        let count = |pins: &Pins| pins.values().map(|(_, features)| features.len()).sum::<usize>();
        let before = count(&pins);
        let mut build = follow_in(host, &cargo, wishes, &mut pins)?;
        if !cargo.is_as_linux
            && build
                .crates
                .iter()
                .any(|member| warpkiln_cargo::special::cfgs_of(&member.name).is_some())
        {
            is_as_linux = true;
        } else if count(&pins) == before {
            host.map(|host| features::compare(&build, host, wishes)).transpose()?;
            let pinned = pins.values().flat_map(|(package, features)| {
                features.iter().map(|feature| format!("{}/{feature}", package.name))
            });
            build.from_host.extend(pinned);
            return Ok((cargo, build));
        }
    }
}

fn follow_in(
    host: Option<&HostPlan>,
    cargo: &DeviceCargo,
    wishes: &Wishes,
    pins: &mut Pins,
) -> Result<DeviceBuild> {
    let mut build = DeviceBuild {
        release: wishes.release.unwrap_or(true),
        arguments: wishes.arguments.to_vec(),
        from_host: Vec::new(),
        may_differ: features::exempt(wishes),
        crates: Vec::new(),
    };
    if cargo.outer_workspace.is_some() {
        // Its lock file is a copy of the host's, which cargo has to prune.
        build.arguments.retain(|argument| argument != "--locked");
        build
            .arguments
            .iter_mut()
            .filter(|argument| *argument == "--frozen")
            .for_each(|frozen| *frozen = "--offline".into());
    }
    let Some(host) = host else {
        build.crates = build.crates(cargo).unwrap_or_default();
        glam::share(&mut build, cargo, None, pins)?;
        return Ok(build);
    };
    let usual =
        host.find(&cargo.declared.id.repr).map_or(host.own_checks, |kernels| kernels.checks);
    if wishes.release.is_none() {
        build.release = !(usual.debug_assertions || usual.overflow_checks);
        build.set_checks("", usual);
    }
    features::ask_for_those_of_kernel_crate(&mut build, cargo, host, wishes);
    // If cargo fails here, the build itself says why.
    let Some(mut crates) = build.crates(cargo) else { return Ok(build) };
    if features::ask_for_those_of_dependencies(&mut build, cargo, host, &crates, wishes, pins) {
        crates = build.crates(cargo).unwrap_or_default();
    }
    build.crates = crates.clone();
    glam::share(&mut build, cargo, Some(host), pins)?;
    for on_gpu in crates.iter().filter(|_| wishes.release.is_none()) {
        let wanted = host.find(&on_gpu.id).map_or(on_gpu.checks, |on_host| on_host.checks);
        if on_gpu.checks != wanted {
            build.set_checks(&format!("package.{}.", on_gpu.name), wanted);
        }
    }
    Ok(build)
}

impl DeviceBuild {
    /// Adds to a failed build's errors the features that the user did not ask the GPU for.
    pub fn blame_features(&self, mut error: CudaBuilderError) -> CudaBuilderError {
        if let (CudaBuilderError::BuildFailed { diagnostics, .. }, [_, ..]) =
            (&mut error, &self.from_host[..])
        {
            *diagnostics += &format!(
                "\nnote: these features are on for the GPU because they are on for the host: {}\n\
                 help: if one is for the host alone, name it in the builder's `features_may_differ`",
                self.from_host.join(", ")
            );
        }
        error
    }

    /// They go first, since the user's may end with a `--`.
    fn add_arguments(&mut self, arguments: impl IntoIterator<Item = String>) {
        self.arguments.splice(..0, arguments);
    }

    fn set_checks(&mut self, table: &str, Checks { debug_assertions, overflow_checks }: Checks) {
        let profile = if self.release { "release" } else { "dev" };
        let settings =
            [("debug-assertions", debug_assertions), ("overflow-checks", overflow_checks)];
        self.add_arguments(
            settings
                .map(|(name, is_on)| format!("--config=profile.{profile}.{table}{name}={is_on}")),
        );
    }

    fn crates(&self, cargo: &DeviceCargo) -> Option<Vec<Crate>> {
        UnitGraph::read(cargo.planning(self.release, &self.arguments))?.linked()
    }
}
