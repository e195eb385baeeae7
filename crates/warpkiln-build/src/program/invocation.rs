//! A run of rustc, as cargo started it.

use std::path::{Path, PathBuf};
use warpkiln_toolkit::Environment;

/// Its arguments, with each option and its value in one: `--crate-name=app`, `-Copt-level=3`.
#[derive(Hash)]
pub struct Invocation(Vec<String>);

/// The long options that take no value.
const SWITCHES: [&str; 2] = ["--test", "--verbose"];

impl Invocation {
    /// There is a NUL between one argument and the next.
    pub fn parse(text: &str) -> Self {
        let (mut words, mut arguments) = (text.split_terminator('\0'), Vec::new());
        while let Some(word) = words.next() {
            arguments.push(match word {
                "-C" | "-Z" | "-L" | "-l" | "-A" | "-W" | "-D" | "-F" => {
                    word.to_owned() + words.next().unwrap_or_default()
                }
                _ if word.starts_with("--") && !word.contains('=') && !SWITCHES.contains(&word) => {
                    format!("{word}={}", words.next().unwrap_or_default())
                }
                _ => word.into(),
            });
        }
        Self(arguments)
    }

    /// What follows `start` in the last argument that has it.
    pub fn value(&self, start: &str) -> Option<&str> {
        self.0.iter().rev().find_map(|argument| argument.strip_prefix(start))
    }

    /// The arguments that start with one of these.
    pub fn only<'a>(&'a self, starts: &'a [&str]) -> impl Iterator<Item = &'a String> {
        self.0.iter().filter(|argument| starts.iter().any(|start| argument.starts_with(start)))
    }

    /// The options that start with none of these, and do not say what to write or how to report.
    pub fn options_but<'a>(&'a self, starts: &'a [&str]) -> impl Iterator<Item = &'a String> {
        const OF_OUTPUT: [&str; 7] = [
            "--emit",
            "--out-dir",
            "--error-format",
            "--json",
            "--color",
            "--cap-lints",
            "-Cincremental",
        ];
        let is_kept = |argument: &&String| {
            !starts.iter().chain(&OF_OUTPUT).any(|start| argument.starts_with(start))
        };
        self.0.iter().filter(|argument| argument.starts_with('-')).filter(is_kept)
    }

    /// The crate's root file.
    pub fn source(&self) -> &Path {
        self.0.iter().find(|argument| !argument.starts_with('-')).map_or("".as_ref(), Path::new)
    }

    pub fn crate_name(&self) -> &str {
        self.value("--crate-name=").unwrap_or_default()
    }

    /// Whether it has a `main`, as a test does.
    pub fn is_program(&self) -> bool {
        self.value("--test").is_some() || self.value("--crate-type=") == Some("bin")
    }

    pub fn features(&self) -> Vec<&str> {
        self.0
            .iter()
            .filter_map(|argument| argument.strip_prefix("--cfg=feature=\"")?.strip_suffix('"'))
            .collect()
    }

    /// Flags that give another compilation the same debug assertions and overflow checks.
    pub fn checks(&self) -> [String; 2] {
        let is_on = |name: &str| {
            let value = self
                .0
                .iter()
                .rev()
                .find_map(|flag| flag.replace('_', "-").strip_prefix(name).map(String::from))?;
            Some(matches!(&*value, "" | "=y" | "=yes" | "=on" | "=true"))
        };
        let assertions = is_on("-Cdebug-assertions")
            .unwrap_or(self.value("-Copt-level=").is_none_or(|level| level == "0"));
        let overflow = is_on("-Coverflow-checks").unwrap_or(assertions);
        [format!("-Cdebug-assertions={assertions}"), format!("-Coverflow-checks={overflow}")]
    }

    /// What cargo would have told a build script of the same package, which is what the builder goes by.
    pub fn as_build_script(&self, env: Environment) -> Environment {
        let output =
            std::path::absolute(self.value("--out-dir=").unwrap_or(".")).unwrap_or_default();
        let is_profile = |folder: &&Path| {
            [".cargo-lock", ".cargo-build-lock"].iter().any(|lock| folder.join(lock).exists())
        };
        let profile: PathBuf =
            output.ancestors().find(is_profile).or(output.parent()).unwrap_or(&output).into();
        let target = self.value("--target=").unwrap_or_default();
        let has_assertions = self.checks()[0].ends_with("true");
        env.with("OUT_DIR", profile.join("build/warpkiln/out"))
            .with("NUM_JOBS", "1")
            .with("HOST", "")
            .with("TARGET", target)
            .with("PROFILE", if has_assertions { "debug" } else { "release" })
            .with("CARGO_CFG_FEATURE", self.features().join(","))
    }
}

#[test]
fn options_are_joined_with_their_values() {
    let line = "--crate-name app --test src/main.rs -C opt-level=3 --cfg feature=\"a\" -Coverflow_checks --emit=link";
    let run = Invocation::parse(&line.replace(' ', "\0"));
    assert_eq!(
        (run.crate_name(), run.source(), run.features()),
        ("app", "src/main.rs".as_ref(), vec!["a"])
    );
    assert_eq!(run.checks(), ["-Cdebug-assertions=false", "-Coverflow-checks=true"]);
    assert!(run.options_but(&["-C", "--c"]).eq(["--test"]));
}
