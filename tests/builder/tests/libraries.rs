//! A program uses a library with kernels through one dependency line.

use std::process::Command;
use test_support::{
    Project, cargo_in,
    library::{KERNELS, both_add, write_library, write_program},
    repository, succeeds,
};

fn in_folder(project: &Project, folder: &str, subcommand: &str) -> Command {
    let mut cargo = cargo_in(project, subcommand);
    cargo.current_dir(project.path(folder));
    cargo
}

#[test]
fn from_a_folder_with_no_patch_and_for_checking_with_no_toolkit() {
    let project = Project::empty();
    write_library(&project, |name| format!("path = {:?}", repository().join("crates").join(name)));
    write_program(&project, "raise = { path = \"../raise\", features = [\"large\"] }");
    both_add(7000001, &mut in_folder(&project, "app", "run"));
    assert!(!project.read("app/Cargo.lock").contains("cust"));
    assert!(!project.path("raise/Cargo.lock").exists());
    assert!(!succeeds(&mut in_folder(&project, "app", "build")).contains("Compiling"));

    project.write("raise/kernels/src/lib.rs", KERNELS.replace("7000001", "8000001"));
    both_add(8000001, &mut in_folder(&project, "app", "run"));

    let bare = |subcommand| {
        let mut cargo = in_folder(&project, "app", subcommand);
        cargo
            .env("WARPKILN_CACHE", project.path("empty"))
            .env("WARPKILN_CUDA", "13.99")
            .env_remove("WARPKILN_TOOLKIT");
        cargo
    };
    succeeds(&mut bare("check"));
    succeeds(bare("doc").arg("--no-deps"));
    let refusal = bare("build").output().unwrap();
    assert!(
        !refusal.status.success()
            && String::from_utf8_lossy(&refusal.stderr).contains("no CUDA 13.99 toolkit")
    );
    succeeds(bare("build").env("DOCS_RS", "1"));
    both_add(8000001, &mut in_folder(&project, "app", "run"));
}
