//! What differs in a real build script: the outer cargo's flags, arguments and change tracking.

use crate::{
    fixture::{Fixture, assert_stores},
    lockfile::unfetched,
    sandbox::{Needs, Unwritable},
    settings::{HOST_FLAGS, marked_kernel},
    trials,
};
use std::process::Command;
use test_support::{Project, manifest, ours, patch, succeeds, target_folder};

pub fn all() -> Vec<libtest_mimic::Trial> {
    let mut all = trials![Needs::Nothing;
        a_build_script_keeps_host_flags_and_profile_from_the_gpu,
        a_build_script_sees_edits_with_a_dep_info_base_folder,
        a_build_script_is_offline_if_its_cargo_is,
    ];
    all.extend(trials![Needs::Permissions; a_build_script_settles_on_unwritable_kernels]);
    all
}

const BUILD_SCRIPT: &str = r#"fn main() {
    let out = std::path::PathBuf::from(std::env::var_os("OUT_DIR").unwrap());
    cuda_builder::CudaBuilder::new("kernels").copy_to(out.join("kernels.ptx")).build().unwrap();
}"#;
const MAIN: &str =
    r#"fn main() { print!("{}", include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"))) }"#;

/// Each has its own `name`, since they share a target folder. The kernels are outside its workspace.
fn host(name: &str) -> Fixture {
    let fixture = Fixture::new();
    let rest = format!("[workspace]\n[build-dependencies]\n{}{}", ours("warpkiln-build"), patch());
    fixture.write("Cargo.toml", manifest(name, &rest));
    fixture.write("build.rs", BUILD_SCRIPT);
    fixture.write("src/main.rs", MAIN);
    fixture
}

/// With `--target`, the host's flags leave the build script's own dependencies as they are.
fn cargo_run(project: &Project) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--offline", "--target", "host-tuple"]).current_dir(project.path(""));
    cargo.env("CARGO_TARGET_DIR", target_folder()).env_remove("CARGO_NET_OFFLINE");
    cargo
}

#[track_caller]
fn printed_ptx(cargo: &mut Command) -> String {
    let output = cargo.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn a_build_script_keeps_host_flags_and_profile_from_the_gpu() {
    let fixture = host("host_flags");
    // This time they are a member, and so under the host's profiles.
    fixture.write("kernels/Cargo.toml", manifest("flagged_kernels", ""));
    let manifest =
        fixture.read("Cargo.toml").replace("[workspace]", "[workspace]\nmembers = [\"kernels\"]");
    let profile =
        "[profile.release]\nlto = true\nstrip = true\nopt-level = \"z\"\npanic = \"unwind\"";
    fixture.write("Cargo.toml", manifest + profile);
    fixture.write("kernels/src/lib.rs", marked_kernel());
    let mut cargo = cargo_run(&fixture);
    assert_stores(&printed_ptx(cargo.env("RUSTFLAGS", HOST_FLAGS.join(" "))), 1111111);
    cargo.env("CARGO_TARGET_NVPTX64_NVIDIA_CUDA_RUSTFLAGS", "--cfg marked");
    assert_stores(&printed_ptx(&mut cargo), 2222222);
}

fn a_build_script_sees_edits_with_a_dep_info_base_folder() {
    let fixture = host("dep_info");
    fixture.write("kernels/.cargo/config.toml", "[build]\ndep-info-basedir = \".\"");
    // What the kernels' src/lib.rs would be taken for, if its path were left relative.
    fixture.write("src/lib.rs", "");
    // The first run writes the kernels' lockfile, which cargo takes for a change.
    for _ in 0..3 {
        fixture.edit();
        fixture.assert_current(&printed_ptx(&mut cargo_run(&fixture)));
    }
}

fn a_build_script_is_offline_if_its_cargo_is() {
    let fixture = host("offline");
    fixture.set_manifest(&unfetched(&fixture));
    let output = cargo_run(&fixture).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && said.contains("offline mode"), "{said}");
}

fn a_build_script_settles_on_unwritable_kernels() {
    let fixture = host("unwritable");
    let _protected = Unwritable::new(&fixture.path("kernels"));
    // The first run writes a lockfile in the target folder, which cargo takes for a change.
    for _ in 0..2 {
        fixture.assert_current(&printed_ptx(&mut cargo_run(&fixture)));
    }
    let said = succeeds(cargo_run(&fixture).arg("--verbose"));
    assert!(said.contains("Fresh unwritable"), "{said}");
}
