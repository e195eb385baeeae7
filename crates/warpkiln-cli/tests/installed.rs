//! The program as `cargo install` leaves it, away from this checkout.

use std::{fs, path::Path, process::Command};
use test_support::{Project, repository, succeeds, target_folder};
use warpkiln_toolkit::store;

fn run(program: impl AsRef<Path>, folder: &Path, arguments: &[&str]) -> String {
    let mut command = Command::new(program.as_ref());
    command
        .current_dir(folder)
        .args(arguments)
        .env("CARGO_TARGET_DIR", target_folder().join("installed"));
    succeeds(
        command
            .env_remove("WARPKILN_SOURCE")
            .env("WARPKILN_DEVICE", "cpu")
            .env("CARGO_PROFILE_DEV_DEBUG", "false"),
    )
}

/// A repository of the files as they are now, committed or not.
fn snapshot(project: &Project) {
    let copy = project.path("source");
    fs::create_dir(&copy).unwrap();
    let tree = format!("--work-tree={}", repository().display());
    run("git", &copy, &["init", "--quiet"]);
    run("git", &copy, &[&tree, "add", "--all"]);
    run(
        "git",
        &copy,
        &[
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@localhost",
            "commit",
            "--quiet",
            "--message=snapshot",
        ],
    );
    run("git", &copy, &["checkout", "."]);
}

/// Returns the new project's manifest.
fn sets_up_makes_and_builds(project: &Project, install: &[&str]) -> String {
    let here = project.path("");
    run(env!("CARGO"), &here, &[&["install", "--debug", "--root", "tools"], install].concat());
    let (warpkiln, folder) = (project.path("tools/bin/warpkiln"), project.path("hello"));
    assert!(run(&warpkiln, &here, &["setup"]).contains("Ready"));
    run(&warpkiln, &here, &["new", "hello"]);
    run(
        &warpkiln,
        &folder,
        &["build", "--manifest-path", "kernels/Cargo.toml", "--out", "out.ptx", "--", "--locked"],
    );
    assert!(project.read("hello/out.ptx").contains(".entry square("));
    assert!(run(env!("CARGO"), &folder, &["test", "--locked"]).contains("1 passed"));
    let manifest = project.read("hello/Cargo.toml");
    assert!(!manifest.contains(repository().to_str().unwrap()), "{manifest}");
    manifest
}

#[test]
#[ignore = "slow; `cargo xtask test --all` runs it"]
fn from_a_git_url() {
    let project = Project::empty();
    snapshot(&project);
    let url = format!("file://{}", project.path("source").display());
    let manifest = sets_up_makes_and_builds(&project, &["--locked", "--git", &url, "warpkiln-cli"]);
    let revision = run("git", &project.path("source"), &["rev-parse", "HEAD"]);
    assert!(
        manifest.contains("git = \"file://") && manifest.contains(revision.trim()),
        "{manifest}"
    );
}

#[test]
#[ignore = "slow; `cargo xtask test --all` runs it"]
fn from_packages() {
    let project = Project::empty();
    snapshot(&project);
    let (out, unpacked) = (project.path("out"), project.path("packages"));
    run(
        env!("CARGO"),
        &project.path("source"),
        &[
            "package",
            "--no-verify",
            "--package",
            "warpkiln*",
            "--target-dir",
            out.to_str().unwrap(),
        ],
    );
    fs::remove_dir_all(project.path("source")).unwrap();
    fs::create_dir(&unpacked).unwrap();

    // With no registry to hold them, the packages find each other through patches.
    let mut patches = String::from("[patch.crates-io]\n");
    for archive in store::entries_named(&out.join("package"), "warpkiln")
        .into_iter()
        .filter(|file| file.is_file())
    {
        run("tar", &unpacked, &["xzf", archive.to_str().unwrap()]);
        let stem = archive.file_stem().unwrap().to_str().unwrap();
        patches += &format!(
            "{} = {{ path = {:?} }}\n",
            stem.rsplit_once('-').unwrap().0,
            unpacked.join(stem).display().to_string()
        );
    }
    project.write("patches.toml", patches);
    let program = format!("packages/warpkiln-cli-{}", env!("CARGO_PKG_VERSION"));
    let manifest =
        sets_up_makes_and_builds(&project, &["--config", "patches.toml", "--path", &program]);
    assert!(manifest.contains("packages/warpkiln-std-"), "{manifest}");
}
