//! Shows that the differential harness can fail: a copy of the legaliser gets faults, and the cases that
//! depend on them must notice.

use crate::{
    differential,
    workspace::{Workspace, run},
};
use anyhow::{Result, ensure};
use std::{fs, path::Path};
use warpkiln_toolkit::store;

const LEGALISER: &str = "crates/warpkiln-backend/src/legalise";

struct Fault {
    file: &'static str,
    right: &'static str,
    wrong: &'static str,
    caught_by: &'static str,
}

const FAULTS: [Fault; 3] = [
    Fault {
        file: "integer_arithmetic.rs",
        right: "three_way(Sgt, Slt)",
        wrong: "three_way(Ugt, Ult)",
        caught_by: "signed_32",
    },
    Fault {
        file: "float_bits.rs",
        right: "0.0), ty.zero(), result",
        wrong: "0.0), ty.signed_min(), result",
        caught_by: "casts_f32",
    },
    Fault {
        file: "atomics.rs",
        right: "atom(\"max.u\"",
        wrong: "atom(\"max.s\"",
        caught_by: "atomic_64",
    },
];
/// It uses none of the three, so its failing would mean that the copy is broken in some other way.
const UNAFFECTED: &str = "unsigned_32";

pub fn check(workspace: &Workspace) -> Result<()> {
    let folder = workspace.target.join("planted");
    let (source, target, modules) =
        (folder.join("source"), folder.join("target"), folder.join("modules"));
    for part in ["Cargo.toml", "Cargo.lock", "benches", "crates", "examples", "tests"] {
        copy_with_faults(&workspace.root, Path::new(part), &source)?;
    }
    run(workspace
        .cargo("build")
        .args(["--package", "test-modules"])
        .current_dir(&source)
        .env("CARGO_TARGET_DIR", &target))?;
    let mut build = workspace.program(target.join("debug/test-modules"));
    run(build
        .args(["build", "--no-assemble", "language.default", "--out"])
        .arg(&modules)
        .env("CARGO_TARGET_DIR", &target))?;

    let output = differential::run_on_cpu(workspace, &modules)?.output()?;
    let said = String::from_utf8_lossy(&output.stdout);
    ensure!(
        said.contains(&format!("ok   language.default/{UNAFFECTED}\n")),
        "the faulty copy is broken altogether:\n{said}"
    );
    for Fault { file, caught_by, .. } in FAULTS {
        let report = said
            .lines()
            .find(|line| line.starts_with(&format!("FAIL language.default/{caught_by}: word")));
        ensure!(
            report.is_some() && !output.status.success(),
            "the fault planted in {file} was missed:\n{said}"
        );
        println!("the fault planted in {file} was caught by {caught_by}");
    }
    Ok(())
}

/// Files that are unchanged keep their times, so a second run builds little.
fn copy_with_faults(root: &Path, relative: &Path, copy: &Path) -> Result<()> {
    let path = root.join(relative);
    if path.is_dir() {
        let is_source = |name: &&std::ffi::OsStr| {
            *name != "target" && !name.as_encoded_bytes().starts_with(b".")
        };
        for entry in store::entries_named(&path, "") {
            if let Some(name) = entry.file_name().filter(is_source) {
                copy_with_faults(root, &relative.join(name), copy)?;
            }
        }
        return Ok(());
    }
    let mut contents = fs::read(path)?;
    if let Some(Fault { right, wrong, .. }) =
        FAULTS.iter().find(|fault| Path::new(LEGALISER).join(fault.file) == relative)
    {
        let text = String::from_utf8(contents)?;
        ensure!(
            text.matches(right).count() == 1,
            "{} no longer has `{right}`; plant another fault",
            relative.display()
        );
        contents = text.replace(right, wrong).into();
    }
    Ok(store::write(&copy.join(relative), &contents)?)
}
