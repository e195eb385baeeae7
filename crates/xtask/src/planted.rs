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
    /// In this module, this differential case fails.
    Case(&'static str, &'static str),
    /// A random program fails, and the fuzzer blames this pass.
    Fuzzer(&'static str),
}

const FAULTS: [Fault; 21] = [
    Fault {
        file: "legalise/integer_arithmetic.rs",
        right: "three_way(Sgt, Slt)",
        wrong: "three_way(Ugt, Ult)",
        caught_by: Catcher::Case("language.default", "signed_32"),
    },
    Fault {
        file: "legalise/float_bits.rs",
        right: "0.0), ty.zero(), result",
        wrong: "0.0), ty.signed_min(), result",
        caught_by: Catcher::Case("language.default", "casts_f32"),
    },
    Fault {
        file: "legalise/atomics.rs",
        right: "atom(\"max.u\"",
        wrong: "atom(\"max.s\"",
        caught_by: Catcher::Case("language.default", "atomic_64"),
    },
    // A part's results are then lost.
    Fault {
        file: "optimise/outlining.rs",
        right: "output.replace_uses_with(result)",
        wrong: "output.replace_uses_with(result.ty().zero())",
        caught_by: Catcher::Case("sources.default", "long_function"),
    },
    // The last index of a loop may then be one past the end.
    Fault {
        file: "optimise/index_ranges.rs",
        right: "builder.icmp(below, range.extent,",
        wrong: "builder.icmp(Ule, range.extent,",
        caught_by: Catcher::Fuzzer("loop-versioning"),
    },
    // A loop that counts up through zero then ends too soon.
    Fault {
        file: "optimise/inclusive_ranges.rs",
        right: "(Sle, 1) => Some(Slt)",
        wrong: "(Sle, 1) => Some(Ult)",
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
    // A check is then made only where its `if` is not entered.
    Fault {
        file: "optimise/check_hoisting.rs",
        right: "outcome: fork.passes_if",
        wrong: "outcome: !fork.passes_if",
        caught_by: Catcher::Fuzzer("check-hoisting"),
    },
    // The greatest index of the launch may then be one past the end.
    Fault {
        file: "optimise/symbolic_ranges.rs",
        right: "let gap = Polynomial::constant(is_strict.into())",
        wrong: "let gap = Polynomial::constant((is_strict && !is_uniform(comparison.right)).into())",
        caught_by: Catcher::Fuzzer("launch-checks"),
    },
    // An `if` then seems to keep the position lower than it does.
    Fault {
        file: "optimise/symbolic_ranges.rs",
        right: "Ult | Slt => less(1)",
        wrong: "Ult | Slt => less(2)",
        caught_by: Catcher::Fuzzer("launch-checks"),
    },
    // A loop over a slice then takes one element too few.
    Fault {
        file: "optimise/trip_counts.rs",
        right: "builder.freeze(length), ty.constant(1u32)",
        wrong: "builder.freeze(length), ty.constant(2u32)",
        caught_by: Catcher::Fuzzer("loop-versioning"),
    },
    // A lane then goes on from another way out than its own.
    Fault {
        file: "optimise/reconvergence.rs",
        right: "word.constant(number as u32)",
        wrong: "word.constant(number.min(1) as u32 ^ 1)",
        caught_by: Catcher::Fuzzer("reconvergence"),
    },
    Fault {
        file: "optimise/float_atomics.rs",
        right: "user.operand(1)",
        wrong: "user.operand(1).ty().zero()",
        caught_by: Catcher::Case("sources.default", "atomic_floats"),
    },
    // One end of the indices then goes unchecked.
    Fault {
        file: "optimise/check_subsumption.rs",
        right: "let tests = conditions.iter()",
        wrong: "let tests = conditions.iter().skip(1)",
        caught_by: Catcher::Fuzzer("check-subsumption"),
    },
    // A multiple of the divisor then gives one too few.
    Fault {
        file: "optimise/division.rs",
        right: "icmp(Uge, rest, divisor)",
        wrong: "icmp(Ugt, rest, divisor)",
        caught_by: Catcher::Fuzzer("division"),
    },
    // A loop then runs on where it should end early.
    Fault {
        file: "optimise/loop_versioning.rs",
        right: "verdicts.extend(never_taken)",
        wrong: "drop(never_taken)",
        caught_by: Catcher::Fuzzer("loop-versioning"),
    },
    // The fast path then runs even if the test at its start fails.
    Fault {
        file: "optimise/launch_test.rs",
        right: "builder.select(usual, limit, limit.ty().zero())",
        wrong: "builder.select(usual, limit, limit)",
        caught_by: Catcher::Fuzzer("launch-test"),
    },
];
/// It uses none of them, so its failing would mean that the copy is broken in some other way.
const UNAFFECTED: &str = "language.default/unsigned_32";

/// One fault at a time, since a broad one would hide whether the others are caught.
pub fn check(workspace: &Workspace, names: &[String]) -> Result<()> {
    let is_named = |fault: &Fault, name: &String| fault.file.contains(name.as_str());
    for name in names {
        let is_known = FAULTS.iter().any(|fault| is_named(fault, name));
        ensure!(is_known, "no file with a fault has `{name}` in its name; see {}", file!());
    }
    let (runner, mut missed) = (workspace.build_runner()?, Vec::new());
    for fault in FAULTS
        .iter()
        .filter(|fault| names.is_empty() || names.iter().any(|name| is_named(fault, name)))
    {
        if is_caught(workspace, &runner, fault)? {
            println!("the fault planted in {} was caught", fault.file);
        } else {
            missed.push(fault.file);
        }
    }
    ensure!(missed.is_empty(), "the faults planted in {} were missed", missed.join(", "));
    Ok(())
}

fn is_caught(workspace: &Workspace, runner: &Path, fault: &Fault) -> Result<bool> {
    let (Workspace { shell, cargo, .. }, folder) = (workspace, workspace.target.join("planted"));
    let [source, target] = ["source", "target"].map(|name| folder.join(name));
    let (tool, modules) =
        (target.join("debug/differential-modules"), workspace.empty_folder("planted/modules")?);
    for part in ["Cargo.toml", "Cargo.lock", "benches", "crates", "examples", "tests"] {
        copy_with(fault, &workspace.root, Path::new(part), &source)?;
    }
    let manifest = source.join("Cargo.toml");
    cmd!(shell, "{cargo} build --manifest-path {manifest} --target-dir {target} --package differential-modules").run()?;
    let module = match fault.caught_by {
        Catcher::Case(module, _) => module,
        Catcher::Fuzzer(_) => "programs.default",
    };
    cmd!(shell, "{tool} build --no-assemble --out {modules} {module}").run()?;

    let output = cmd!(shell, "{runner} --jit --modules {modules}").ignore_status().output()?;
    let said = String::from_utf8_lossy(&output.stdout);
    // In another module, any case that passes will do.
    let control =
        if UNAFFECTED.starts_with(module) { format!("{UNAFFECTED}\n") } else { module.into() };
    ensure!(
        said.contains(&format!("ok   {control}")),
        "the faulty copy is broken altogether:\n{said}"
    );
    let prefix = format!("FAIL {module}/");
    let mut failed =
        said.lines().filter_map(|line| Some(line.strip_prefix(&prefix)?.split_once(':')?.0));
    let is_noticed = match fault.caught_by {
        Catcher::Case(_, case) => failed.any(|name| name == case),
        Catcher::Fuzzer(pass) => failed.filter_map(|name| name.strip_prefix("seed_")).any(|seed| {
            let verdict = cmd!(shell, "{tool} blame --runner {runner} --seed {seed}").read();
            verdict.is_ok_and(|verdict| verdict.ends_with(&format!("`{pass}`")))
        }),
    };
    Ok(is_noticed && !output.status.success())
}

/// Files that are unchanged keep their times, so a second run builds little.
fn copy_with(fault: &Fault, root: &Path, relative: &Path, copy: &Path) -> Result<()> {
    let path = root.join(relative);
    if path.is_dir() {
        let is_source = |name: &&std::ffi::OsStr| {
            *name != "target" && !name.as_encoded_bytes().starts_with(b".")
        };
        for entry in store::entries_named(&path, "") {
            if let Some(name) = entry.file_name().filter(is_source) {
                copy_with(fault, root, &relative.join(name), copy)?;
            }
        }
        return Ok(());
    }
    let mut contents = fs::read(path)?;
    if Path::new(BACK_END).join(fault.file) == relative {
        let (Fault { right, wrong, .. }, text) = (fault, String::from_utf8(contents)?);
        ensure!(
            text.matches(right).count() == 1,
            "{} no longer has `{right}`; plant another fault",
            relative.display()
        );
        contents = text.replace(right, wrong).into();
    }
    Ok(store::write(&copy.join(relative), &contents)?)
}
