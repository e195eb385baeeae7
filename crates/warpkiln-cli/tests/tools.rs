//! `debug`, `sanitize` and `profile`, with scripts in place of NVIDIA's tools.

use std::{env, process::Command};
use test_support::{Project, fails_saying, manifest, succeeds, warpkiln};

/// A program that only says what it was built with.
fn project() -> Project {
    let project = Project::empty();
    project.write("Cargo.toml", manifest("under-a-tool", "[workspace]"));
    let source = r#"fn main() { println!("{} {} {:?}", env!("WARPKILN_DEBUG"), cfg!(debug_assertions), Vec::from_iter(std::env::args().skip(1))) }
        #[test] fn runs() { assert_eq!(std::env::var("WARPKILN_DEVICE").unwrap(), "gpu") }"#;
    project.write("src/main.rs", source);
    project
}

fn command(project: &Project, arguments: &[&str]) -> Command {
    let mut command = warpkiln();
    command.current_dir(project.path("")).env_remove("WARPKILN_DEVICE").args(arguments);
    command
}

#[test]
fn each_builds_as_its_tool_needs_and_passes_arguments_on_whole() {
    let project = project();
    for tool in ["cuda-gdb", "compute-sanitizer", "ncu"] {
        let script = "printf '%s:' \"${0##*/}\"; while [ \"${1#-}\" != \"$1\" ]; do printf ' [%s]' \"$1\"; shift; done; echo; exec \"$@\"";
        project.write_script(&format!("my tools/{tool}"), script);
    }
    let path = env::var_os("PATH").unwrap();
    let path =
        env::join_paths([project.path("my tools")].into_iter().chain(env::split_paths(&path)))
            .unwrap();
    let cases: [(&[&str], [&str; 2]); 5] = [
        (&["debug", "--", "a b", "$x"], ["pending on] [--init", "full true [\"a b\", \"$x\"]"]),
        (
            &["sanitize", "--with=--tool=racecheck", "--release"],
            [
                "compute-sanitizer: [--error-exitcode=1] [--report-api-errors=no] [--tool=racecheck]",
                "lines false []",
            ],
        ),
        (
            &["sanitize", "test", "-w", "--error-exitcode=7"],
            [
                "compute-sanitizer: [--report-api-errors=no] [--error-exitcode=7]\n",
                "test runs ... ok",
            ],
        ),
        (
            &["profile", "--bin", "under-a-tool", "--", "-r"],
            ["ncu: [--import-source=yes]", "lines false [\"-r\"]"],
        ),
        (&["profile", "--profile=dev"], ["ncu:", "lines true []"]),
    ];
    for (arguments, parts) in cases {
        let said = succeeds(command(&project, arguments).env("PATH", &path));
        assert!(parts.iter().all(|part| said.contains(part)), "{arguments:?}: {said}");
    }
}

#[test]
fn a_missing_tool_is_named_with_how_to_get_it() {
    let project = project();
    let mut debug = command(&project, &["debug"]);
    match warpkiln_toolkit::Toolkit::find_program(
        &warpkiln_toolkit::Environment::current(),
        "cuda-gdb",
    ) {
        Some(_) => assert!(succeeds(debug.args(["--with", "--version"])).contains("cuda-gdb")),
        None => drop(fails_saying(
            &mut debug,
            &[
                "`cuda-gdb` is not on the path",
                "pixi global install cuda-gdb",
                "cudaPackages.cuda_gdb",
            ],
        )),
    }
}
