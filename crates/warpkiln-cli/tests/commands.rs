//! `new`, `inspect`, the help and the completions.

use regex::Regex;
use std::{fs, path::Path, process::Command};
use test_support::{Project, cargo_in, fails_saying, repository, succeeds, warpkiln};

fn in_project(project: &Project, arguments: &[&str]) -> Command {
    let mut command = warpkiln();
    command.current_dir(project.path("")).env_remove("WARPKILN_SOURCE").args(arguments);
    command
}

fn files_below(folder: &Path, prefix: &str) -> Vec<String> {
    let of_entry = |entry: fs::DirEntry| match (
        entry.file_name().into_string().unwrap(),
        entry.path().is_dir(),
    ) {
        (name, _) if name == ".git" || name == ".warpkiln" => Vec::new(),
        (name, true) => files_below(&entry.path(), &format!("{prefix}{name}/")),
        (name, false) => vec![format!("{prefix}{name}")],
    };
    let mut files: Vec<_> = fs::read_dir(folder).unwrap().flatten().flat_map(of_entry).collect();
    files.sort();
    files
}

#[test]
fn a_new_project_is_the_template_and_works_as_it_comes() {
    let project = Project::empty();
    succeeds(&mut in_project(&project, &["new", "my work/hello-gpu"]));
    let (folder, template) =
        (project.path("my work/hello-gpu"), repository().join("templates/default"));
    assert_eq!(files_below(&folder, ""), files_below(&template, ""));

    let cargo = |arguments: &[&str]| {
        let mut cargo = cargo_in(&project, arguments[0]);
        succeeds(
            cargo
                .arg("--locked")
                .args(&arguments[1..])
                .current_dir(&folder)
                .env("WARPKILN_DEVICE", "cpu"),
        )
    };
    assert!(cargo(&["test"]).contains("1 passed"));
    let said = cargo(&["run"]);
    assert!(
        said.contains("running on the CPU, as WARPKILN_DEVICE says")
            && said.contains("the CPU says [1, 4, 9, 16]"),
        "{said}"
    );
    let (source, private) = (
        folder.join("src/main.rs"),
        "mod private { #[warpkiln::prelude::kernel] pub fn not_dead_code() {} }",
    );
    fs::write(&source, fs::read_to_string(&source).unwrap() + private).unwrap();
    cargo(&["clippy", "--workspace", "--all-targets", "--", "--deny", "warnings"]);
    let said =
        succeeds(warpkiln().current_dir(&folder).args(["inspect", "--dev", "--arch", "sm_90"]));
    assert!(said.contains("map_u32_square_closure"), "{said}");
}

#[test]
fn new_refuses_what_would_not_work_and_loses_nothing() {
    let project = Project::empty();
    project.write("taken/notes.txt", "mine");
    let refusals: [(&[&str], _); 6] = [
        (&["taken"], "already exists"),
        (&["9lives"], "start with a letter"),
        (&["say \"hi\""], "cannot name a program"),
        (&["warpkiln"], "such as `warpkiln-gpu`"),
        (&["cuda-std"], "already uses"),
        (&["fine", "--source", "taken"], "crates are not in `taken`"),
    ];
    for (arguments, expected) in refusals {
        fails_saying(in_project(&project, &["new"]).args(arguments), &[expected, "help: "]);
    }
    assert_eq!(files_below(&project.path(""), ""), ["Cargo.lock", "taken/notes.txt"]);
}

#[test]
fn inspect_shows_resources_and_code() {
    let source = "use cuda_std::{kernel, shared, thread};
        #[kernel] pub fn small(out: &mut u32) { *out = 1234567 }
        #[kernel] pub fn large(i: usize, out: &mut u32) {
            let (tile, mut frame) = (shared![u32; 100], [0u32; 50]);
            tile.set(i, core::hint::black_box(&mut frame)[i]);
            thread::sync_threads();
            *out = tile.get(1);
        }";
    let project = Project::kernels("inspected", "", source);
    let inspect = |arguments: &[&str]| {
        let mut command = in_project(&project, &["inspect", "--trap-only"]);
        command.args(arguments);
        command
    };
    let table = succeeds(&mut inspect(&["--gpu", "sm_90"]));
    let rows = Regex::new(
        r"on sm_90 +registers.*\nlarge +[1-9]\d* +400 +2\d\d +0\nsmall +[1-9]\d* +0 +0 +0\n",
    )
    .unwrap();
    assert!(rows.is_match(&table), "{table}");
    for (show, start) in [("ptx", ".entry small("), ("nvvm-ir", "define void @small(")] {
        let code = succeeds(&mut inspect(&["--kernel", "small", "--show", show]));
        assert!(
            code.contains(start) && code.contains("1234567") && !code.contains("large"),
            "{code}"
        );
    }
    fails_saying(&mut inspect(&["--kernel", "smal"]), &["the crate has large, small"]);
    fails_saying(
        &mut inspect(&["--arch", "sm_90", "--gpu", "sm_80"]),
        &["sm_80 cannot run code for sm_90"],
    );
    if which::which("nvdisasm").is_ok()
        || test_support::toolkit().ptxas.with_file_name("nvdisasm").exists()
    {
        let code = succeeds(&mut inspect(&["--kernel", "small", "--show", "sass"]));
        assert!(
            code.contains("0x12d687") && code.contains("EXIT") && !code.contains("BAR"),
            "{code}"
        );
    } else {
        fails_saying(
            &mut inspect(&["--show", "sass"]),
            &["help: install conda-forge's `cuda-nvdisasm`"],
        );
    }
}

#[test]
fn every_command_has_an_example_and_a_completion() {
    let (help, completions) =
        (succeeds(warpkiln().arg("--help")), succeeds(warpkiln().args(["completions", "bash"])));
    let listed = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap().lines();
    let commands: Vec<_> = listed
        .filter_map(|line| line.split_whitespace().next())
        .filter(|&name| name != "help")
        .collect();
    assert!(commands.contains(&"inspect"));
    for command in commands {
        assert!(succeeds(warpkiln().args([command, "--help"])).contains("Example"), "{command}");
        assert!(completions.contains(&format!("warpkiln,{command})")), "{command}");
    }
}

#[test]
fn a_reader_that_has_gone_is_no_fault() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    succeeds(warpkiln().arg("setup").stdout(writer));
}
