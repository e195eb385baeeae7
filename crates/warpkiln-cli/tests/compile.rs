//! Each file in `compile/` is a kernel crate that states what should come of it:
//!
//! | Line | Meaning |
//! |---|---|
//! | `//@ has: REGEX`, `//@ lacks: REGEX`, `//@ 2 of: REGEX` | in the PTX, for both dialects |
//! | `//@ error: REGEX` | the build fails, saying this |
//! | `//@ flags: …`, `//@ dependency: …` | for `warpkiln build`, and for Cargo.toml |
//!
//! Every module that builds also goes through ptxas.

mod common;

use common::{Project, fails_saying, succeeds};
use libtest_mimic::{Arguments, Trial};
use regex::Regex;
use std::{fs, path::Path};
use warpkiln_toolkit::store;

fn main() {
    let files =
        store::entries_named(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/compile"), "");
    assert!(!files.is_empty());
    let trials = files.into_iter().map(|file| {
        let name = file.file_stem().unwrap().display().to_string();
        Trial::test(name.clone(), move || {
            check(&name, &fs::read_to_string(file).unwrap());
            Ok(())
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}

fn check(name: &str, source: &str) {
    let directives: Vec<_> = source
        .lines()
        .filter_map(|line| line.trim().strip_prefix("//@ "))
        .map(|line| line.split_once(": ").unwrap())
        .collect();
    let values =
        |wanted| directives.iter().filter(move |(key, _)| *key == wanted).map(|(_, value)| *value);
    let count = |pattern, text: &str| Regex::new(pattern).unwrap().find_iter(text).count();
    let project =
        Project::kernels(name, &values("dependency").collect::<Vec<_>>().join("\n"), source);
    let build = |arch| {
        let mut command = project.build();
        command
            .args(["--arch", arch, "--cubin", "out.cubin"])
            .args(values("flags").flat_map(str::split_whitespace));
        command
    };

    if values("error").next().is_some() {
        let said = fails_saying(&mut build("sm_75"), &[]);
        values("error")
            .for_each(|pattern| assert!(count(pattern, &said) > 0, "no `{pattern}` in:\n{said}"));
        return;
    }
    for arch in ["sm_75", "sm_120"] {
        let said = succeeds(&mut build(arch));
        assert!(!said.contains("warning"), "{said}");
        let (ptx, mut checked) = (project.read("out.ptx"), 0);
        for &(key, pattern) in &directives {
            let holds = match key {
                "flags" | "dependency" => continue,
                "has" => count(pattern, &ptx) > 0,
                "lacks" => count(pattern, &ptx) == 0,
                _ => {
                    key.strip_suffix(" of").expect("a known directive").parse()
                        == Ok(count(pattern, &ptx))
                }
            };
            assert!(holds, "for {arch}, `{key}: {pattern}` does not hold in:\n{ptx}");
            checked += 1;
        }
        assert!(checked > 0, "the file expects nothing");
    }
}
