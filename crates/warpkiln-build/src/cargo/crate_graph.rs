//! The crates that are compiled for the GPU, and who asks for their features.

use crate::cargo::{
    arguments,
    device::DeviceCargo,
    unit_graph::{Crate, UnitGraph, stdout_of},
};
use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    path::Path,
};

/// One reason for a feature to be on.
pub struct Request {
    /// The crate whose Cargo.toml asks, or none for the kernel crate's own features.
    pub by: Option<String>,
    /// Each crate and feature, from what was asked for to the feature in question.
    pub through: Vec<(String, String)>,
}

pub struct CrateGraph<'a> {
    /// The kernel crate first.
    pub crates: Vec<Crate>,
    cargo: &'a DeviceCargo,
    arguments: &'a [String],
}

impl<'a> CrateGraph<'a> {
    /// None if cargo fails, for which a build gives the reason.
    pub fn read(cargo: &'a DeviceCargo, release: bool, arguments: &'a [String]) -> Option<Self> {
        Some(Self {
            crates: UnitGraph::read(cargo.planning(release, arguments))?.linked()?,
            cargo,
            arguments,
        })
    }

    /// The folder that rustc's relative paths start from.
    pub fn workspace(&self) -> &Path {
        &self.cargo.workspace
    }

    pub fn requests_for(&self, owner: &Crate, feature: &str) -> Vec<Request> {
        let mut tree = self.cargo.for_gpu("tree");
        tree.args(["--edges=normal,no-proc-macro,features", "--prefix=depth", "--color=never"]);
        tree.args(["--invert", &owner.id]).args(arguments::about_features(self.arguments));
        tree.args(arguments::about_resolving(self.arguments));
        requests_in(&stdout_of(tree).unwrap_or_default(), &owner.name, feature)
    }
}

/// A crate, or one of its features.
type Node<'a> = (&'a str, Option<&'a str>);

/// Reads an inverted feature tree, whose lines are like `2memchr feature "std"` and `3app v1.0.0`.
fn requests_in(tree: &str, owner: &str, feature: &str) -> Vec<Request> {
    let mut askers: BTreeMap<Node, Vec<Node>> = BTreeMap::new();
    let (mut ancestors, mut from_command_line) = (Vec::new(), BTreeSet::new());
    for line in tree.lines() {
        let text = line.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let Ok(depth) = line[..line.len() - text.len()].parse() else { continue };
        let (name, rest) = text.split_once(' ').unwrap_or((text, ""));
        let node = (name, rest.strip_prefix("feature \"").and_then(|rest| rest.split('"').next()));
        if rest.contains("\" (command-line)") {
            from_command_line.insert(node);
        }
        ancestors.truncate(depth);
        if let Some(&asked_for) = ancestors.last() {
            askers.entry(asked_for).or_default().push(node);
        }
        ancestors.push(node);
    }

    let mut requests = Vec::new();
    let mut seen = BTreeSet::new();
    let mut queue = VecDeque::from([((owner, feature), Vec::new())]);
    while let Some(((name, feature), mut through)) = queue.pop_front() {
        let node = (name, Some(feature));
        if !seen.insert(node) {
            continue;
        }
        through.insert(0, (name.to_owned(), feature.to_owned()));
        if from_command_line.contains(&node) {
            requests.push(Request { by: None, through: through.clone() });
        }
        for &(asker, its_feature) in askers.get(&node).into_iter().flatten() {
            match its_feature {
                Some(feature) => queue.push_back(((asker, feature), through.clone())),
                None => requests.push(Request { by: Some(asker.into()), through: through.clone() }),
            }
        }
    }
    requests
}
