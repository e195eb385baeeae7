//! The arguments that the user gives for cargo.

use crate::{Error, Result};
use std::{env, fs, iter, os::unix::process::parent_id, path::PathBuf};

const PROFILE_HELP: &str =
    "builds use the release profile, or with `--dev` or `release(false)` the dev profile";

/// Each with what to do instead.
const RESERVED: [(&str, &str); 6] = [
    ("--target-dir", "set CARGO_TARGET_DIR"),
    ("--release", PROFILE_HELP),
    ("--profile", PROFILE_HELP),
    ("--target", "choose the GPU with `--arch` or `arch`"),
    ("--manifest-path", "give it before the `--`, or to `CudaBuilder::new`"),
    ("--message-format", "leave it out"),
];

/// Those before any `--`, after which they are rustc's.
fn for_cargo(arguments: &[String]) -> impl Iterator<Item = &str> {
    arguments.iter().map(String::as_str).take_while(|&argument| argument != "--")
}

fn name_of(argument: &str) -> &str {
    argument.split_once('=').map_or(argument, |(name, _)| name)
}

pub fn has(arguments: &[String], name: &str) -> bool {
    for_cargo(arguments).any(|argument| name_of(argument) == name)
}

/// cargo's own refusal would quote a command line that the user never wrote.
pub fn refuse_reserved(arguments: &[String]) -> Result<()> {
    match RESERVED.into_iter().find(|(name, _)| has(arguments, name)) {
        Some((argument, help)) => Err(Error::ReservedArgument { argument, help }),
        None => Ok(()),
    }
}

/// Those that every subcommand takes, and that limit what it may fetch or change.
pub fn about_resolving(arguments: &[String]) -> Vec<&str> {
    select(arguments, &["--locked", "--offline", "--frozen"], &["--config"])
}

pub fn about_settings(arguments: &[String]) -> Vec<&str> {
    select(arguments, &[], &["--config"])
}

pub fn about_workspace(arguments: &[String]) -> Vec<&str> {
    select(arguments, &[], &["--manifest-path"])
}

pub fn about_features(arguments: &[String]) -> Vec<&str> {
    select(arguments, &["--all-features", "--no-default-features"], &["--features", "-F"])
}

/// Those that choose which packages and targets of a workspace are built.
pub fn about_selection(arguments: &[String]) -> Vec<&str> {
    let switches = ["--workspace", "--all", "--all-targets", "--tests", "--benches", "--examples"];
    select(
        arguments,
        &switches,
        &["--package", "-p", "--exclude", "--manifest-path", "--example", "--test", "--bench"],
    )
}

fn select<'a>(arguments: &'a [String], switches: &[&str], options: &[&str]) -> Vec<&'a str> {
    let (mut selected, mut rest) = (Vec::new(), for_cargo(arguments));
    while let Some(argument) = rest.next() {
        if options.contains(&argument) {
            selected.extend([argument].into_iter().chain(rest.next()));
        } else if switches.contains(&argument)
            || options.iter().any(|option| argument.starts_with(option))
        {
            selected.push(argument);
        }
    }
    selected
}

/// The process of the cargo that is running this one. It is a build script's parent, and further up for a macro.
fn outer_cargo() -> u32 {
    let cargo = env::var_os("CARGO").and_then(|path| fs::canonicalize(path).ok());
    let parent = |process: &u32| {
        let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok()
    };
    let is_cargo = |process: &u32| {
        fs::read_link(format!("/proc/{process}/exe")).is_ok_and(|own| Some(own) == cargo)
    };
    iter::successors(Some(parent_id()), parent).find(is_cargo).unwrap_or_else(parent_id)
}

/// cargo tells a build script little of its command line.
pub fn of_outer_cargo() -> Vec<String> {
    let command_line = fs::read(format!("/proc/{}/cmdline", outer_cargo())).unwrap_or_default();
    String::from_utf8_lossy(&command_line)
        .split_terminator('\0')
        .skip(1)
        .map(String::from)
        .collect()
}

/// Such as `build`, or an alias.
pub fn subcommand(arguments: &[String]) -> Option<&str> {
    let mut rest = for_cargo(arguments);
    while let Some(word) = rest.next() {
        match word {
            "--config" | "--color" | "-C" | "-Z" => _ = rest.next(),
            _ if word.starts_with(['-', '+']) => {}
            _ => return Some(word),
        }
    }
    None
}

pub fn folder_of_outer_cargo() -> Option<PathBuf> {
    fs::read_link(format!("/proc/{}/cwd", outer_cargo())).ok()
}

pub fn outer_cargo_is_offline() -> bool {
    let arguments = of_outer_cargo();
    has(&arguments, "--offline") || has(&arguments, "--frozen")
}

#[cfg(test)]
mod tests {
    #[test]
    fn options_are_selected_with_their_values_in_any_spelling() {
        let line = "-v --features a -Fb --features=c -j 2 --locked --config k=1 -- --offline";
        let arguments: Vec<_> = line.split(' ').map(String::from).collect();
        assert_eq!(super::about_features(&arguments), ["--features", "a", "-Fb", "--features=c"]);
        assert_eq!(super::about_resolving(&arguments), ["--locked", "--config", "k=1"]);
    }
}
