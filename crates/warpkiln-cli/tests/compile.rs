//! Each file in `compile/` is a kernel crate that states what should come of it:
//!
//! | Line | Meaning |
//! |---|---|
//! | `//@ has: REGEX`, `//@ lacks: REGEX`, `//@ 2 of: REGEX` | in the PTX, for both dialects |
//! | `//@ IR has: REGEX`, `//@ sm_75 IR lacks: REGEX` | in the NVVM IR; for one dialect |
//! | `//@ warning: REGEX` | the build says this, and has no warning that the file does not expect |
//! | `//@ error: REGEX` | the build fails, saying this |
//! | `//@ arch: sm_80 sm_120` | builds for these, in place of sm_75 and sm_120; for an error, the first |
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
    let count = |pattern: &str, text: &str| Regex::new(pattern).unwrap().find_iter(text).count();
    let project =
        Project::kernels(name, &values("dependency").collect::<Vec<_>>().join("\n"), source);
    let build = |arch| {
        let mut command = project.build();
        command
            .args(["--arch", arch, "--cubin", "out.cubin", "--nvvm-ir", "out.ll"])
            .args(values("flags").flat_map(str::split_whitespace));
        command
    };

    let architectures: Vec<_> =
        values("arch").next().unwrap_or("sm_75 sm_120").split(' ').collect();

    if values("error").next().is_some() {
        let said = fails_saying(&mut build(architectures[0]), &[]);
        values("error")
            .for_each(|pattern| assert!(count(pattern, &said) > 0, "no `{pattern}` in:\n{said}"));
        return;
    }
    for arch in architectures {
        let said = succeeds(&mut build(arch));
        for heading in said.split("warning: ").skip(1) {
            let is_expected =
                values("warning").any(|pattern| count(&format!("^(?:{pattern})"), heading) > 0);
            assert!(is_expected, "an unexpected warning in:\n{said}");
        }
        let mut checked = 0;
        for &(key, pattern) in &directives {
            let key = key.strip_prefix(arch).unwrap_or(key).trim_start();
            let (key, text) = match key.strip_prefix("IR ") {
                Some(key) => (key, project.read("out.ll")),
                None if key == "warning" => ("has", said.clone()),
                None => (key, project.read("out.ptx")),
            };
            let holds = match key {
                _ if key.starts_with("sm_") => continue,
                "arch" | "flags" | "dependency" => continue,
                "has" => count(pattern, &text) > 0,
                "lacks" => count(pattern, &text) == 0,
                _ => {
                    key.strip_suffix(" of").expect("a known directive").parse()
                        == Ok(count(pattern, &text))
                }
            };
            assert!(holds, "for {arch}, `{key}: {pattern}` does not hold in:\n{text}");
            checked += 1;
        }
        assert!(checked > 0, "the file expects nothing");
    }
}
