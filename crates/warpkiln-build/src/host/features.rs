//! Gives the GPU's crates the features that they have on the host.
//!
//! A published crate may have more on the GPU, as Rust-CUDA's projects ask for with a `[target]` table.

use super::{
    DeviceBuild, Pins, Wishes,
    plan::{HostPlan, is_compared},
};
use crate::{
    CudaBuilderError, Result,
    cargo::{
        arguments,
        device::DeviceCargo,
        unit_graph::{Crate, DEVICE_LIBRARY},
    },
};

const NO_DEFAULTS: &str = "--no-default-features";

/// `default` only stands for others. Whoever turns it off for the GPU means to leave out `std`.
pub fn exempt(wishes: &Wishes) -> Vec<String> {
    let std = arguments::has(wishes.arguments, NO_DEFAULTS).then_some("std");
    wishes
        .may_differ
        .iter()
        .cloned()
        .chain(std.into_iter().chain(["default"]).map(String::from))
        .collect()
}

/// A program that loads the PTX by itself may build it several times, each with the features that it names.
fn are_chosen_by_hand(wishes: &Wishes) -> bool {
    !wishes.is_embedded && !arguments::about_features(wishes.arguments).is_empty()
}

pub fn ask_for_those_of_kernel_crate(
    build: &mut DeviceBuild,
    cargo: &DeviceCargo,
    host: &HostPlan,
    wishes: &Wishes,
) {
    let Some(on_host) = host.find(&cargo.declared.id.repr).filter(|_| !are_chosen_by_hand(wishes))
    else {
        return;
    };
    let is_exempt = |feature: &str| {
        feature != "default" && build.may_differ.iter().any(|exempt| exempt == feature)
    };
    let leads_to_exempt = |feature: &str| {
        let (mut reached, mut next) = (vec![feature], 0);
        while let Some(&feature) = reached.get(next) {
            let implied =
                cargo.declared.features.get(feature).into_iter().flatten().map(String::as_str);
            reached
                .extend(implied.filter(|implied| !reached.contains(implied)).collect::<Vec<_>>());
            next += 1;
        }
        reached.into_iter().any(|feature| is_exempt(feature.rsplit('/').next().unwrap_or(feature)))
    };
    let (kept_off, wanted): (Vec<_>, Vec<_>) =
        on_host.features.iter().partition(|feature| leads_to_exempt(feature));
    let has_defaults = wanted.iter().any(|feature| *feature == "default")
        || !cargo.declared.features.contains_key("default");
    build.may_differ.extend(kept_off.into_iter().cloned());
    if !has_defaults && !arguments::has(&build.arguments, NO_DEFAULTS) {
        build.add_arguments([NO_DEFAULTS.into()]);
    }
    for feature in wanted.into_iter().filter(|feature| *feature != "default") {
        build.add_arguments([format!("--features={feature}")]);
        build.from_host.push(format!("{}/{feature}", cargo.package));
    }
}

/// cargo's arguments can turn on only those of a direct dependency, so the rest go into `pins`. Returns whether it added
/// an argument.
pub fn ask_for_those_of_dependencies(
    build: &mut DeviceBuild,
    cargo: &DeviceCargo,
    host: &HostPlan,
    crates: &[Crate],
    wishes: &Wishes,
    pins: &mut Pins,
) -> bool {
    let (before, is_wrapper) = (build.from_host.len(), cargo.outer_workspace.is_some());
    // A host that does not have the kernel crate runs none of its code.
    let is_shared = is_wrapper || host.find(&cargo.declared.id.repr).is_some();
    let missing = |build: &DeviceBuild, on_gpu: &Crate| {
        let on_host = host
            .find(&on_gpu.id)
            .filter(|_| is_compared(on_gpu) || is_shared && is_users_choice(on_gpu, crates));
        let features = on_host.into_iter().flat_map(|on_host| &on_host.features);
        Vec::from_iter(
            features
                .filter(|feature| {
                    !on_gpu.features.contains(feature) && !build.may_differ.contains(feature)
                })
                .cloned(),
        )
    };
    for on_gpu in crates.iter().filter(|member| member.chain.len() == 2) {
        let is_it = |dependency: &&cargo_metadata::Dependency| {
            dependency.name == on_gpu.name
                && on_gpu.version.parse().is_ok_and(|version| dependency.req.matches(&version))
        };
        let Some(declared) = cargo.declared.dependencies.iter().find(is_it) else { continue };
        for feature in missing(build, on_gpu) {
            build.add_arguments([format!(
                "--features={}/{feature}",
                declared.rename.as_ref().unwrap_or(&declared.name)
            )]);
            build.from_host.push(format!("{}/{feature}", on_gpu.name));
        }
    }
    let has_added = build.from_host.len() > before;
    let planned_again = has_added.then(|| build.crates(cargo)).flatten();
    for on_gpu in planned_again
        .as_deref()
        .unwrap_or(crates)
        .iter()
        .skip(1)
        .filter(|_| is_shared && !are_chosen_by_hand(wishes))
    {
        for feature in missing(build, on_gpu) {
            pins.entry(on_gpu.id.clone())
                .or_insert((on_gpu.clone(), Default::default()))
                .1
                .insert(feature);
        }
    }
    has_added
}

/// Of what only the device library uses, just glam has features that change a result.
fn is_users_choice(member: &Crate, crates: &[Crate]) -> bool {
    let mut users =
        crates.iter().filter(|user| user.id != member.id && user.dependencies.contains(&member.id));
    member.name != DEVICE_LIBRARY
        && (member.is_root()
            || member.name == "glam"
            || users.any(|user| user.name != "glam" && is_users_choice(user, crates)))
}

pub fn compare(build: &DeviceBuild, host: &HostPlan, wishes: &Wishes) -> Result<()> {
    let crates = &build.crates;
    let compared =
        crates.iter().filter(|member| is_compared(member) && !are_chosen_by_hand(wishes));
    for (on_gpu, on_host) in compared.filter_map(|member| Some(member).zip(host.find(&member.id))) {
        for (own, other, is_on_host) in [(on_host, on_gpu, true), (on_gpu, on_host, false)] {
            let is_missing = |feature: &&String| {
                !other.features.contains(feature) && !build.may_differ.contains(feature)
            };
            if let Some(feature) = own.features.iter().find(is_missing) {
                let (package, feature) = (own.name.clone(), feature.clone());
                return Err(CudaBuilderError::FeatureDiffers { package, feature, is_on_host });
            }
        }
    }
    Ok(())
}
