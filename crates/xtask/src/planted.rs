//! Shows that the differential tests can fail: a copy of the back end gets faults, and they must notice each.

use crate::workspace::Workspace;
use anyhow::{Result, ensure};
use std::{fs, path::Path};
use warpkiln_toolkit::store;
use xshell::cmd;

const BACK_END: &str = "crates/warpkiln-backend/src";

struct Fault {
    file: &'static str,
    right: &'static str,
    wrong: &'static str,
    caught_by: Catcher,
}

enum Catcher {
    /// This differential case fails.
    Case(&'static str),
    /// A random program fails, and the fuzzer blames this pass.
    Fuzzer(&'static str),
}

const FAULTS: [Fault; 11] = [
    Fault {
        file: "legalise/integer_arithmetic.rs",
        right: "three_way(Sgt, Slt)",
        wrong: "three_way(Ugt, Ult)",
        caught_by: Catcher::Case("language.default/signed_32"),
    },
    Fault {
        file: "legalise/float_bits.rs",
        right: "0.0), ty.zero(), result",
        wrong: "0.0), ty.signed_min(), result",
        caught_by: Catcher::Case("language.default/casts_f32"),
    },
    Fault {
        file: "legalise/atomics.rs",
        right: "atom(\"max.u\"",
        wrong: "atom(\"max.s\"",
        caught_by: Catcher::Case("language.default/atomic_64"),
    },
    // A part's results are then lost.
    Fault {
        file: "optimise/outlining.rs",
        right: "output.replace_uses_with(result)",
        wrong: "output.replace_uses_with(result.ty().zero())",
        caught_by: Catcher::Case("sources.default/long_function"),
    },
    // The last index of a loop may then be one past the end.
    Fault {
        file: "optimise/index_ranges.rs",
        right: "builder.icmp(below, range.extent,",
        wrong: "builder.icmp(Ule, range.extent,",
        caught_by: Catcher::Fuzzer("loop-versioning"),
    },
    // The last iteration may then be followed by another.
    Fault {
        file: "optimise/inclusive_ranges.rs",
        right: "(Ule, 1) => Some(Ult)",
        wrong: "(Ule, 1) => Some(Ule)",
        caught_by: Catcher::Fuzzer("inclusive-ranges"),
    },
    // The element then gets its first value, and not its last.
    Fault {
        file: "optimise/store_sinking.rs",
        right: ".skip_while(|&&each| each != first)",
        wrong: ".filter(|&&each| each == first || each.is(Opcode::Load))",
        caught_by: Catcher::Fuzzer("store-sinking"),
    },
    // A thread then starts again after it has stored.
    Fault {
        file: "optimise/fast_path.rs",
        right: "|| !is_variable(instruction.operand(1))",
        wrong: "",
        caught_by: Catcher::Fuzzer("restarts"),
    },
    // A float beyond 32 bits then saturates too soon.
    Fault {
        file: "optimise/speculation.rs",
        right: "is_small(builder, wide, is_signed)",
        wrong: "builder.icmp(Eq, wide, wide)",
        caught_by: Catcher::Fuzzer("speculation"),
    },
    // A negative value then loses its sign.
    Fault {
        file: "optimise/narrowing.rs",
        right: "resize_as(interval.fits_signed(), narrow",
        wrong: "resize_as(interval.fits_signed() && false, narrow",
        caught_by: Catcher::Fuzzer("narrowing"),
    },
    // A comparison with a masked value is then folded wrongly.
    Fault {
        file: "optimise/intervals.rs",
        right: "new(0, sides.map(|side| side.most).min()?)",
        wrong: "new(0, sides.map(|side| side.most / 2).min()?)",
        caught_by: Catcher::Fuzzer("intervals"),
    },
];
/// It uses none of them, so its failing would mean that the copy is broken in some other way.
const UNAFFECTED: &str = "unsigned_32";

pub fn check(workspace: &Workspace) -> Result<()> {
    let (Workspace { shell, cargo, .. }, folder) = (workspace, workspace.target.join("planted"));
    let [source, target, modules] = ["source", "target", "modules"].map(|name| folder.join(name));
    let (runner, tool) = (workspace.build_runner()?, target.join("debug/differential-modules"));
    for part in ["Cargo.toml", "Cargo.lock", "benches", "crates", "examples", "tests"] {
        copy_with_faults(&workspace.root, Path::new(part), &source)?;
    }
    let manifest = source.join("Cargo.toml");
    cmd!(shell, "{cargo} build --manifest-path {manifest} --target-dir {target} --package differential-modules").run()?;
    cmd!(shell, "{tool} build --no-assemble --out {modules} programs.default").run()?;
    // The faults in these passes break so many cases that they would hide whether the others are caught.
    let without = FAULTS.iter().filter_map(|fault| match fault.caught_by {
        Catcher::Fuzzer(pass) => Some(format!("--disable-pass={pass}")),
        Catcher::Case(_) => None,
    });
    cmd!(
        shell,
        "{tool} build --no-assemble --out {modules} {without...} language.default sources.default"
    )
    .run()?;

    let output = cmd!(shell, "{runner} --jit --modules {modules}").ignore_status().output()?;
    let said = String::from_utf8_lossy(&output.stdout);
    let has_failed = |test: &str| said.contains(&format!("\nFAIL {test}: "));
    ensure!(
        said.contains(&format!("ok   language.default/{UNAFFECTED}\n")),
        "the faulty copy is broken altogether:\n{said}"
    );
    ensure!(!output.status.success(), "the runner succeeded:\n{said}");
    // The odd programs are those with checks and indices. Blaming is slow, so each is blamed at most once.
    let failed = (1..100).step_by(2).map(|seed| seed.to_string());
    let failed =
        failed.filter(|seed| said.contains(&format!("\nFAIL programs.default/seed_{seed}:")));
    let mut unread = failed
        .filter_map(|seed| cmd!(shell, "{tool} blame --runner {runner} --seed {seed}").read().ok());
    let mut verdicts = Vec::new();
    for Fault { file, caught_by, .. } in FAULTS {
        let is_caught = match caught_by {
            Catcher::Case(case) => has_failed(case),
            Catcher::Fuzzer(pass) => {
                let is_named = |verdict: &String| verdict.ends_with(&format!("`{pass}`"));
                verdicts.iter().any(is_named)
                    || unread
                        .by_ref()
                        .inspect(|verdict| verdicts.push(verdict.clone()))
                        .any(|verdict| is_named(&verdict))
            }
        };
        ensure!(is_caught, "the fault planted in {file} was missed:\n{said}");
        println!("the fault planted in {file} was caught");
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
        FAULTS.iter().find(|fault| Path::new(BACK_END).join(fault.file) == relative)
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
