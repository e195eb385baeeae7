//! The program as `cargo install` leaves it, away from this checkout.

use std::{fs, path::Path, process::Command};
use test_support::{
    Project,
    library::{both_add, write_library, write_program},
    repository, succeeds, target_folder,
};
use warpkiln_toolkit::store;

fn command(program: impl AsRef<Path>, folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(program.as_ref());
    command
        .current_dir(folder)
        .args(arguments)
        .env("CARGO_TARGET_DIR", target_folder().join("installed"));
    command
        .env_remove("WARPKILN_SOURCE")
        .env("WARPKILN_DEVICE", "cpu")
        .env("CARGO_PROFILE_DEV_DEBUG", "false");
    command
}

fn run(program: impl AsRef<Path>, folder: &Path, arguments: &[&str]) -> String {
    succeeds(&mut command(program, folder, arguments))
}

/// Makes `folder` a repository of the files in `tree`, and returns its URL.
fn commit(folder: &Path, tree: &Path) -> String {
    fs::create_dir_all(folder).unwrap();
    run("git", folder, &["init", "--quiet", "--initial-branch=release/1"]);
    run("git", folder, &[&format!("--work-tree={}", tree.display()), "add", "--all"]);
    let author = ["-c", "user.name=test", "-c", "user.email=test@localhost"];
    run("git", folder, &[&author[..], &["commit", "--quiet", "--message=snapshot"]].concat());
    run("git", folder, &["checkout", "."]);
    format!("file://{}", folder.display())
}

/// A repository of the files as they are now, committed or not.
fn snapshot(project: &Project) -> String {
    commit(&project.path("source"), &repository())
}

/// Returns the new project's manifest.
fn sets_up_makes_and_builds(project: &Project, install: &[&str]) -> String {
    let here = project.path("");
    run(env!("CARGO"), &here, &[&["install", "--debug", "--root", "tools"], install].concat());
    let (warpkiln, folder) = (project.path("tools/bin/warpkiln"), project.path("hello"));
    assert!(run(&warpkiln, &here, &["setup"]).contains("Ready"));
    run(&warpkiln, &here, &["new", "hello"]);
    run(&warpkiln, &folder, &["build", "--dev", "--out", "out.ptx", "--", "--locked"]);
    assert!(project.read("hello/out.ptx").contains(".entry map_u32_square_closure("));
    assert!(run(env!("CARGO"), &folder, &["test", "--locked"]).contains("1 passed"));
    let manifest = project.read("hello/Cargo.toml");
    assert!(!manifest.contains(repository().to_str().unwrap()), "{manifest}");
    manifest
}

#[test]
#[ignore = "slow; `cargo xtask test --all` runs it"]
fn from_a_git_url() {
    let project = Project::empty();
    let url = snapshot(&project);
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
            "--no-default-features",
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

#[test]
#[ignore = "slow; `cargo xtask test --all` runs it"]
fn a_library_from_git_and_vendored_and_packaged() {
    let project = Project::empty();
    let (url, library, app) = (snapshot(&project), project.path("raise"), project.path("app"));
    write_library(&project, |_| format!("git = {url:?}"));
    let own_url = commit(&library, &library);
    write_program(
        &project,
        &format!("raise = {{ git = {own_url:?}, branch = \"release/1\", features = [\"large\"] }}"),
    );
    both_add(7000001, &mut command(env!("CARGO"), &app, &["run"]));

    let settings = command(env!("CARGO"), &app, &["vendor"]).output().unwrap().stdout;
    project.write("app/.cargo/config.toml", &settings);
    assert!(!app.join("vendor/raise/kernels").exists());
    both_add(
        7000001,
        command(env!("CARGO"), &app, &["run", "--frozen"]).env("CARGO_HOME", project.path("empty")),
    );

    // The vendored packages stand for a registry that has Warpkiln's crates.
    let registry = format!(
        "[source.crates-io]\nreplace-with = \"own\"\n[source.own]\ndirectory = {:?}\n",
        app.join("vendor")
    );
    project.write("raise/.cargo/config.toml", registry);
    let package = |name: &str, flags: &[&str]| {
        let arguments = ["package", "--allow-dirty", "--registry=crates-io", "--package", name];
        run(env!("CARGO"), &library, &[&arguments, flags].concat())
    };
    // The kernels are published first. Their vendored copy would not do, since it still names git.
    package("raise-kernels", &["--no-verify"]);
    let archives =
        store::entries_named(&target_folder().join("installed/package"), "raise-kernels-");
    let archive = archives.iter().find(|file| file.is_file()).unwrap().to_str().unwrap();
    run("tar", &app, &["xzf", archive, "--strip-components=1", "--directory=vendor/raise-kernels"]);
    project.write("app/vendor/raise-kernels/.cargo-checksum.json", r#"{"files":{}}"#);
    package("raise", &[]);
}
