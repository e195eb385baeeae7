//! Which packages can tell what architecture they are compiled for. One build of any other serves all architectures.

use crate::{
    digest,
    unit_graph::{self, DEVICE_LIBRARY, Unit},
};
use std::{collections::BTreeSet, fs, path::Path};
use warpkiln_toolkit::store;

/// Their names. None if the architecture has to be among the target's own flags, where build scripts and the `cfg`s
/// in manifests see it.
pub fn packages_that_can_tell(units: &[Unit], target_folder: &Path) -> Option<BTreeSet<String>> {
    let is_library = |unit: &Unit| unit.name == DEVICE_LIBRARY;
    let below_library = closure(units, is_library, |found, index| {
        units
            .iter()
            .zip(found)
            .any(|(user, &is_found)| is_found && user.dependencies.contains(&index))
    });
    let is_known = |unit: &Unit| {
        units.iter().zip(&below_library).any(|(other, &is)| is && other.id == unit.id)
    };
    let tells = |unit: &Unit| {
        is_library(unit)
            || !is_known(unit) && (unit_graph::is_local(unit.id) || names_one(unit, target_folder))
    };
    // A macro's expansion can tell as well as the macro's own crate.
    let telling = closure(units, tells, |found, index| {
        units[index].dependencies.iter().any(|&each| found[each])
    });
    let mut names = BTreeSet::new();
    for (unit, _) in units.iter().zip(telling).filter(|&(_, tells)| tells) {
        let manifest = unit_graph::manifests_above(unit.root_file).next()?;
        if !is_library(unit) && (unit.is_build_script || has_architecture(&manifest)) {
            return None;
        }
        names.insert(unit.name.into());
    }
    Some(names)
}

/// For each unit, whether it is a seed or follows from those that are found.
fn closure(
    units: &[Unit],
    is_seed: impl Fn(&Unit) -> bool,
    follows: impl Fn(&[bool], usize) -> bool,
) -> Vec<bool> {
    let (mut found, mut has_grown) = (Vec::from_iter(units.iter().map(is_seed)), true);
    while std::mem::take(&mut has_grown) {
        for index in 0..units.len() {
            if !found[index] && follows(&found, index) {
                (found[index], has_grown) = (true, true);
            }
        }
    }
    found
}

/// For a published package, whose files never change, so the answer is kept.
fn names_one(unit: &Unit, target_folder: &Path) -> bool {
    let record = target_folder.join("names-an-architecture").join(digest(unit.id));
    fs::read(&record).map(|answer| answer != b"false").unwrap_or_else(|_| {
        let manifest = unit_graph::manifests_above(unit.root_file).next();
        let answer = manifest.is_none_or(|manifest| has_architecture(&manifest.with_file_name("")));
        _ = store::write(&record, answer.to_string().as_bytes());
        answer
    })
}

/// Whether a name such as `compute_80` is in that file, or below that folder.
fn has_architecture(path: &Path) -> bool {
    const START: &[u8] = b"compute_";
    if path.is_dir() && !path.is_symlink() {
        return store::entries_named(path, "").iter().any(|entry| has_architecture(entry));
    }
    let bytes = fs::read(path).unwrap_or_default();
    memchr::memmem::find_iter(&bytes, START)
        .any(|at| bytes.get(at + START.len()).is_some_and(u8::is_ascii_digit))
}
