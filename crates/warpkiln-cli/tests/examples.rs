//! Every example, and the GPU tests' module, through libnvvm and ptxas for each architecture.

mod common;

use common::{Project, fails_saying, repository, succeeds, toolkit, warpkiln};
use libtest_mimic::{Arguments, Trial};
use std::{path::Path, process::Command};
use warpkiln_toolkit::{Environment, Toolkit, pins::PINS, settings, store};

fn main() {
    let mut folders = store::entries_named(&repository().join("examples"), "");
    folders.retain(|folder| folder.join("kernels").is_dir());
    folders.push(repository().join("tests/gpu"));
    let oldest = PINS.cuda.oldest().to_string();
    let has_oldest = Toolkit::find(&Environment::current().with(settings::CUDA, &oldest)).is_ok();

    let mut trials = Vec::new();
    for arch in ["sm_75", "sm_90", "sm_120", "sm_61"] {
        for folder in folders.clone() {
            let release = (arch == "sm_61").then(|| oldest.clone());
            let skipped = release.is_some() && !has_oldest;
            let trial = Trial::test(
                format!("{}/{arch}", folder.file_name().unwrap().display()),
                move || {
                    let scratch = Project::empty();
                    let mut command = build(&folder, arch, &scratch);
                    succeeds(command.envs(release.map(|release| (settings::CUDA, release))));
                    assert!(scratch.read("out.ptx").contains(&format!("\n.target {arch}\n")));
                    assert!(
                        std::fs::read(scratch.path("out.cubin")).unwrap().starts_with(b"\x7fELF")
                    );
                    Ok(())
                },
            );
            trials.push(trial.with_ignored_flag(skipped));
        }
    }
    let refusal = Trial::test("cuda_13_names_the_release_for_sm_61", || {
        let mut command =
            build(&repository().join("examples/matrix3"), "compute_61", &Project::empty());
        fails_saying(&mut command, &["compute_61 needs CUDA 12.9", "warpkiln setup --cuda 12.9"]);
        Ok(())
    });
    trials.push(refusal.with_ignored_flag(toolkit().release.major < 13));
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn build(folder: &Path, arch: &str, scratch: &Project) -> Command {
    let mut command = warpkiln();
    command
        .args(["build", "--arch", arch, "--manifest-path"])
        .arg(folder.join("kernels/Cargo.toml"));
    command.arg("--out").arg(scratch.path("out.ptx")).arg("--cubin").arg(scratch.path("out.cubin"));
    command
}
