//! How a crate that needs `std` came into the build, and what to do about it.

use super::need::Need;
use crate::cargo::{
    crate_graph::{CrateGraph, Request},
    unit_graph::Crate,
};
use warpkiln_backend::Diagnostic;

/// The feature that is on and, by its name, brings in `std`.
pub fn std_feature(member: &Crate) -> Option<&str> {
    let features = member.features.iter().map(String::as_str);
    features.filter(|feature| matches!(*feature, "std" | "use_std" | "use-std")).min()
}

/// `to_edit` are the needs that the user can remove from the source.
pub fn add_advice(
    Diagnostic { notes, helps, .. }: &mut Diagnostic,
    graph: &CrateGraph,
    member: &Crate,
    to_edit: &[Need],
) {
    if !member.is_root() {
        notes.push(format!("the kernel crate depends on it: {}", member.chain.join(" -> ")));
    }
    if let Some(feature) = std_feature(member) {
        let requests = graph.requests_for(member, feature);
        for request in &requests {
            notes.push(format!("its `{feature}` feature is turned on by {}", origin(request)));
            helps.push(remedy(graph, request));
        }
        if requests.is_empty() {
            notes.push(format!("its `{feature}` feature is on"));
            helps.push("turn that feature off, usually with `default-features = false`".into());
        }
    }
    helps.extend(to_edit.iter().map(|need| need.remedy().into()));
    if helps.is_empty() {
        helps.push(if member.is_local() {
            "make it `#![no_std]`, using only `core` and `alloc`".into()
        } else {
            "see whether a feature makes it `no_std`; if none does, use another crate".into()
        });
    }
    if let [_, direct, ..] = &member.chain[..]
        && std_feature(member).is_none()
    {
        helps.push(format!(
            "if only the host uses `{direct}`, move it to `[target.'cfg(not(target_os = \"cuda\"))'.dependencies]`"
        ));
    }
}

fn origin(request: &Request) -> String {
    let by = request.by.as_ref().map_or("the build's own features".into(), |by| format!("`{by}`"));
    let steps = request.through.iter().map(|(name, feature)| format!("{name}/{feature}"));
    match &steps.collect::<Vec<_>>()[..] {
        [_] => by,
        steps => format!("{by}: {}", steps.join(" -> ")),
    }
}

fn remedy(graph: &CrateGraph, request: &Request) -> String {
    let (name, feature) = &request.through[0];
    let is_local = |by: &str| graph.crates.iter().any(|other| other.name == by && other.is_local());
    match (request.by.as_deref(), feature.as_str()) {
        (None, "default") => {
            "pass `--no-default-features` to cargo, in `build_args` or after `warpkiln build --`"
                .into()
        }
        (None, _) => format!("do not ask for the feature `{feature}` when building for the GPU"),
        (Some(by), _) if !is_local(by) => {
            format!("`{by}` always asks for that, so use another crate or version, or `[patch]` it")
        }
        (Some(by), "default") => {
            format!("in the Cargo.toml of `{by}`, give `{name}` `default-features = false`")
        }
        (Some(by), _) => {
            format!("in the Cargo.toml of `{by}`, take `{feature}` out of the features of `{name}`")
        }
    }
}
