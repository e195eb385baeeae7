//! Runs a folder of kernel crates, each a single file that states what should come of it:
//!
//! | Line | Meaning |
//! |---|---|
//! | `//@ has: REGEX`, `//@ lacks: REGEX`, `//@ 2 of: REGEX` | In the PTX, for every architecture |
//! | `//@ IR has: REGEX`, `//@ sm_75 IR lacks: REGEX` | In the NVVM IR; for one architecture |
//! | `//@ warning: REGEX` | The build says this, and has no warning that the file does not expect |
//! | `//@ error: REGEX` | The build fails, saying this |
//! | `//@ arch: sm_80 sm_120` | Build for these in place of sm_75 and sm_120; for an error, only for the first |
//! | `//@ flags: …`, `//@ dependency: …` | For `warpkiln build`, and for Cargo.toml |
//!
//! LLVM verifies the module after every pass, and ptxas assembles the result.

use crate::{Project, fails_saying, succeeds};
use libtest_mimic::{Arguments, Trial};
use regex::Regex;
use std::{fs, path::Path};
use warpkiln_toolkit::store;

pub fn run_all(folder: &str) -> ! {
    let files = store::entries_named(Path::new(folder), "");
    assert!(!files.is_empty());
    let trials = files.into_iter().map(|file| {
        let name = file.file_stem().unwrap().display().to_string();
        Trial::test(name.clone(), move || {
            let source = fs::read_to_string(file)?;
            Case::parse(&source)?.run(&name, &source);
            Ok(())
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit()
}

#[derive(Default)]
struct Case<'a> {
    architectures: Vec<&'a str>,
    flags: Vec<&'a str>,
    dependencies: String,
    errors: Vec<Regex>,
    warnings: Vec<Regex>,
    expectations: Vec<Expectation<'a>>,
}

struct Expectation<'a> {
    line: &'a str,
    arch: Option<&'a str>,
    file: &'static str,
    /// `None` for any number but 0.
    count: Option<usize>,
    pattern: Regex,
}

impl<'a> Case<'a> {
    /// Refuses a file in which a mistake would let the test pass unchecked.
    fn parse(source: &'a str) -> Result<Self, String> {
        let mut case = Self { architectures: vec!["sm_75", "sm_120"], ..Self::default() };
        for line in source.lines().filter_map(|line| Some(line.split_once("//@")?.1.trim())) {
            let unknown = || format!("`{line}` is not a directive");
            let (key, value) = line.split_once(": ").ok_or_else(unknown)?;
            let pattern = || Regex::new(value).map_err(|error| error.to_string());
            let mut words: Vec<_> = key.split(' ').collect();
            let mut take = |is_it: fn(&str) -> bool| {
                (words.len() > 1 && is_it(words[0])).then(|| words.remove(0))
            };
            let (arch, ir) = (take(|word| word.starts_with("sm_")), take(|word| word == "IR"));
            let mut expect = |count| -> Result<(), String> {
                let file = if ir.is_some() { "out.ll" } else { "out.ptx" };
                case.expectations.push(Expectation {
                    line,
                    arch,
                    file,
                    count,
                    pattern: pattern()?,
                });
                Ok(())
            };
            match words[..] {
                ["has"] => expect(None)?,
                ["lacks"] => expect(Some(0))?,
                [count, "of"] => expect(Some(count.parse().map_err(|_| unknown())?))?,
                _ if arch.or(ir).is_some() => return Err(unknown()),
                ["arch"] => case.architectures = value.split(' ').collect(),
                ["flags"] => case.flags.extend(value.split(' ')),
                ["dependency"] => case.dependencies += &format!("{value}\n"),
                ["error"] => case.errors.push(pattern()?),
                ["warning"] => case.warnings.push(pattern()?),
                _ => return Err(unknown()),
            }
        }
        case.check_that_it_can_fail().map(|()| case)
    }

    fn check_that_it_can_fail(&self) -> Result<(), String> {
        let is_built = |arch| self.errors.is_empty() && self.architectures.contains(&arch);
        if let Some(idle) = self
            .expectations
            .iter()
            .find(|each| !is_built(each.arch.unwrap_or(self.architectures[0])))
        {
            return Err(format!("`{}` applies to no build of this file", idle.line));
        }
        for &arch in
            self.architectures.iter().filter(|_| self.errors.is_empty() && self.warnings.is_empty())
        {
            if self.expectations_for(arch).all(|each| each.count == Some(0)) {
                return Err(format!("an empty kernel would pass for {arch}; add a `has:` line"));
            }
        }
        Ok(())
    }

    fn expectations_for(&self, arch: &str) -> impl Iterator<Item = &Expectation<'a>> {
        self.expectations.iter().filter(move |each| each.arch.is_none_or(|own| own == arch))
    }

    fn run(&self, name: &str, source: &str) {
        let project = Project::kernels(name, &self.dependencies, source);
        let build = |arch| {
            let mut command = project.build();
            command.args(["--arch", arch, "--cubin", "out.cubin", "--nvvm-ir", "out.ll"]);
            command.arg("--verify-each-pass").args(&self.flags);
            command
        };
        let says_all = |patterns: &[Regex], said: &str| {
            patterns
                .iter()
                .for_each(|pattern| assert!(pattern.is_match(said), "no `{pattern}` in:\n{said}"))
        };
        if !self.errors.is_empty() {
            return says_all(&self.errors, &fails_saying(&mut build(self.architectures[0]), &[]));
        }
        for arch in &self.architectures {
            let said = succeeds(&mut build(arch));
            says_all(&self.warnings, &said);
            for warning in said.split("warning: ").skip(1) {
                let starts_it =
                    |pattern: &Regex| pattern.find(warning).is_some_and(|found| found.start() == 0);
                assert!(self.warnings.iter().any(starts_it), "an unexpected warning in:\n{said}");
            }
            for Expectation { line, file, count, pattern, .. } in self.expectations_for(arch) {
                let text = project.read(file);
                let found = pattern.find_iter(&text).count();
                assert!(
                    count.map_or(found > 0, |count| count == found),
                    "for {arch}, `{line}` does not hold in:\n{text}"
                );
            }
        }
    }
}

#[test]
fn a_file_that_would_check_too_little_is_refused() {
    assert!(Case::parse("//@ has: a\n//@ sm_75 IR 2 of: b").is_ok());
    for (source, reason) in [
        ("", "an empty kernel"),
        ("//@ lacks: a", "an empty kernel"),
        ("//@ sm_75 has: a", "would pass for sm_120"),
        ("//@ has: a\n//@ sm_57 has: b", "applies to no build"),
        ("//@ error: a\n//@ has: b", "applies to no build"),
        ("//@ has: a\n//@ sm_75 hsa: b", "not a directive"),
        ("//@ has: a\n//@ has b", "not a directive"),
    ] {
        assert!(Case::parse(source).is_err_and(|said| said.contains(reason)), "{source}");
    }
}
