//! Every example, and the language suite, through libnvvm and ptxas for each architecture.
//!
//! Only the small examples for sm_120 run without `--ignored`. `cargo xtask examples` builds all for sm_75.

use libtest_mimic::{Arguments, Completion, Trial};
use std::{path::Path, process::Command};
use test_support::{Project, fails_saying, repository, succeeds, toolkit, warpkiln};
use warpkiln_toolkit::{Environment, Toolkit, pins::PINS, settings, store};

fn main() {
    let examples = store::entries_named(&repository().join("examples"), "").into_iter();
    let mut crates: Vec<_> = examples.map(|folder| (folder.join("kernels"), folder)).collect();
    crates.retain(|(kernels, _)| kernels.is_dir());
    let language = repository().join("tests/differential/language");
    crates.push((language.clone(), language));
    let oldest = PINS.cuda.oldest().to_string();
    let has_oldest = Toolkit::find(&Environment::current().with(settings::CUDA, &oldest)).is_ok();

    let mut trials = Vec::new();
    for arch in ["sm_75", "sm_90", "sm_120", "sm_61"] {
        for (kernels, folder) in crates.clone() {
            let is_slow =
                arch != "sm_120" || folder.ends_with("ed25519") || folder.ends_with("language");
            let release = (arch == "sm_61").then(|| oldest.clone());
            let skipped = release.is_some() && !has_oldest;
            let trial = Trial::ignorable_test(
                format!("{}/{arch}", folder.file_name().unwrap().display()),
                move || {
                    if skipped {
                        return Ok(Completion::ignored_with(
                            "`warpkiln setup --cuda` has not installed its toolkit",
                        ));
                    }
                    let scratch = Project::empty();
                    let mut command = build(&kernels, arch, &scratch);
                    succeeds(command.envs(release.map(|release| (settings::CUDA, release))));
                    assert!(scratch.read("out.ptx").contains(&format!("\n.target {arch}\n")));
                    assert!(
                        std::fs::read(scratch.path("out.cubin")).unwrap().starts_with(b"\x7fELF")
                    );
                    Ok(Completion::Completed)
                },
            );
            trials.push(trial.with_ignored_flag(is_slow));
        }
    }
    let refusal = Trial::test("cuda_13_names_the_release_for_sm_61", || {
        let mut command =
            build(&repository().join("examples/matrix3/kernels"), "compute_61", &Project::empty());
        fails_saying(&mut command, &["compute_61 needs CUDA 12.9", "warpkiln setup --cuda 12.9"]);
        Ok(())
    });
    trials.push(refusal.with_ignored_flag(toolkit().release.major < 13));
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn build(folder: &Path, arch: &str, scratch: &Project) -> Command {
    let mut command = warpkiln();
    command.args(["build", "--arch", arch, "--manifest-path"]).arg(folder);
    command.arg("--out").arg(scratch.path("out.ptx")).arg("--cubin").arg(scratch.path("out.cubin"));
    command
}
