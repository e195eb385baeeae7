//! Gives the GPU's crates the features that they have on the host.
//!
//! That covers the user's own packages, and any other that uses `cuda_std`. The rest are resolved for the GPU
//! alone, since the host's other dependencies turn on features of theirs, `std` above all, that no GPU can have.

use super::{
    DeviceBuild, Wishes,
    plan::{HostPlan, is_compared},
};
use crate::{
    CudaBuilderError, Result,
    cargo::{arguments, device::DeviceCargo, unit_graph::Crate},
};

const NO_DEFAULTS: &str = "--no-default-features";

/// `default` only stands for others. Turning it off for the GPU is the usual way to leave out `std`.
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

/// cargo can turn on only those of a direct dependency. Returns whether it asked for any.
pub fn ask_for_those_of_dependencies(
    build: &mut DeviceBuild,
    cargo: &DeviceCargo,
    host: &HostPlan,
    crates: &[Crate],
) -> bool {
    let before = build.from_host.len();
    for on_gpu in crates.iter().filter(|member| member.chain.len() == 2 && is_compared(member)) {
        let declared =
            cargo.declared.dependencies.iter().find(|dependency| dependency.name == on_gpu.name);
        let Some((on_host, declared)) = host.find(&on_gpu.id).zip(declared) else { continue };
        let missing = on_host.features.iter().filter(|feature| {
            !on_gpu.features.contains(feature) && !build.may_differ.contains(feature)
        });
        for feature in missing.collect::<Vec<_>>() {
            build.add_arguments([format!(
                "--features={}/{feature}",
                declared.rename.as_ref().unwrap_or(&declared.name)
            )]);
            build.from_host.push(format!("{}/{feature}", on_gpu.name));
        }
    }
    build.from_host.len() > before
}

pub fn compare(
    build: &DeviceBuild,
    host: &HostPlan,
    crates: &[Crate],
    wishes: &Wishes,
) -> Result<()> {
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
