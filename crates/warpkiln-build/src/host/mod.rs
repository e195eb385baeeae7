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
        crate_graph::CrateGraph,
        device::DeviceCargo,
        unit_graph::{Checks, Crate},
    },
};

/// What the builder was told.
pub struct Wishes<'a> {
    pub release: Option<bool>,
    pub arguments: &'a [String],
    pub may_differ: &'a [String],
    /// Whether the host will launch the kernels by their types, and so counts on having the same ones.
    pub is_embedded: bool,
}

/// How to run cargo for the GPU.
pub struct DeviceBuild {
    pub release: bool,
    pub arguments: Vec<String>,
    /// The features that are on only because the host has them, as `package/feature`.
    from_host: Vec<String>,
    /// Those that need not be the same on both sides.
    pub may_differ: Vec<String>,
}

/// There is a plan only in a build script.
pub fn follow(host: Option<HostPlan>, cargo: &DeviceCargo, wishes: &Wishes) -> Result<DeviceBuild> {
    let mut build = DeviceBuild {
        release: wishes.release.unwrap_or(true),
        arguments: wishes.arguments.to_vec(),
        from_host: Vec::new(),
        may_differ: features::exempt(wishes),
    };
    if cargo.is_wrapper {
        // Its lock file is a copy of the host's, which cargo has to prune.
        build.arguments.retain(|argument| argument != "--locked");
        build
            .arguments
            .iter_mut()
            .filter(|argument| *argument == "--frozen")
            .for_each(|frozen| *frozen = "--offline".into());
    }
    let Some(host) = host else {
        if glam::may_be_split(cargo) {
            let crates = build.crates(cargo).unwrap_or_default();
            glam::share(&mut build, cargo, None, &crates)?;
        }
        return Ok(build);
    };
    let usual =
        host.find(&cargo.declared.id.repr).map_or(host.own_checks, |kernels| kernels.checks);
    if wishes.release.is_none() {
        build.release = !(usual.debug_assertions || usual.overflow_checks);
        build.set_checks("", usual);
    }
    features::ask_for_those_of_kernel_crate(&mut build, cargo, &host, wishes);
    // If cargo fails here, the build itself says why.
    let Some(mut crates) = build.crates(cargo) else { return Ok(build) };
    if features::ask_for_those_of_dependencies(&mut build, cargo, &host, &crates) {
        crates = build.crates(cargo).unwrap_or_default();
    }
    features::compare(&build, &host, &crates, wishes)?;
    glam::share(&mut build, cargo, Some(&host), &crates)?;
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
        CrateGraph::read(cargo, self.release, &self.arguments).map(|graph| graph.crates)
    }
}
