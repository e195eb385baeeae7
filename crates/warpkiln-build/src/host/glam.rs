//! Has `cuda_std` use the project's own glam, as Rust-CUDA's does. That turns on its `cuda` feature, which sets the
//! alignment of its vectors.
//!
//! cargo gives a range of versions the newest, and not the one that the project has. So `cuda_std` has a feature for each.

use super::{DeviceBuild, HostPlan, Pins};
use crate::{
    CudaBuilderError, Result,
    cargo::{
        device::DeviceCargo,
        unit_graph::{Crate, DEVICE_LIBRARY},
    },
};
use std::ops::RangeInclusive;

/// The minor versions that `cuda_std` has a feature for.
const KNOWN: RangeInclusive<u32> = 22..=34;

pub fn share(
    build: &mut DeviceBuild,
    cargo: &DeviceCargo,
    host: Option<&HostPlan>,
    pins: &mut Pins,
) -> Result<()> {
    let crates = build.crates.clone();
    let is_aligned = |glam: &Crate| glam.features.iter().any(|feature| feature == "cuda");
    let is_used_by = |glam: &Crate, test: fn(&Crate) -> bool| {
        crates.iter().any(|user| test(user) && user.dependencies.contains(&glam.id))
    };
    for glam in crates.iter().filter(|member| member.name == "glam") {
        let on_host = host.and_then(|host| host.find(&glam.id));
        // A host that has the vectors unaligned agrees with the GPU as it is.
        if is_used_by(glam, |user| user.name == DEVICE_LIBRARY)
            || !is_used_by(glam, |user| user.is_device_code)
            || on_host.is_some_and(|on_host| !is_aligned(on_host) && !is_aligned(glam))
        {
            continue;
        }
        let minor =
            glam.version.strip_prefix("0.").and_then(|rest| rest.split('.').next()?.parse().ok());
        let library =
            cargo.declared.dependencies.iter().find(|dependency| dependency.name == DEVICE_LIBRARY);
        let minor = minor.filter(|minor| KNOWN.contains(minor));
        let indirect = crates
            .iter()
            .find(|member| member.name == DEVICE_LIBRARY)
            .filter(|_| library.is_none() && host.is_some());
        if let Some((library, minor)) = indirect.zip(minor) {
            pins.entry(library.id.clone())
                .or_insert((library.clone(), Default::default()))
                .1
                .insert(format!("glam-0.{minor}"));
            continue;
        }
        match library.zip(minor) {
            Some((library, minor)) => {
                let name = library.rename.as_ref().unwrap_or(&library.name);
                build.add_arguments([format!("--features={name}/glam-0.{minor}")]);
            }
            None if on_host.is_some() && !is_aligned(glam) => {
                return Err(CudaBuilderError::GlamNotAligned(glam.version.clone()));
            }
            None => {}
        }
    }
    Ok(())
}
