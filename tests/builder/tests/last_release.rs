//! A project that follows the manual of the last release, 3fc02bc, still builds and runs.
//!
//! Do not mend `last-release/` to make this pass. Keep the name that it uses, or give an upgrade step in CHANGELOG.md.

use test_support::{Project, cargo_in, manifest, ours, patch, succeeds};

#[test]
fn a_project_from_its_manual_builds_and_runs() {
    let project = Project::empty();
    let rest = format!(
        "[workspace]\nmembers = [\"kernels\"]\n[dependencies]\n{}released-kernels = {{ path = \"kernels\" }}\n\
         [build-dependencies]\n{}{}",
        ours("warpkiln"),
        ours("warpkiln-build"),
        patch()
    );
    project.write("Cargo.toml", manifest("released", &rest));
    project.write(
        "kernels/Cargo.toml",
        manifest("released-kernels", &format!("[dependencies]\n{}", ours("warpkiln-std"))),
    );
    project.write("build.rs", include_str!("last-release/build.rs"));
    project.write("src/main.rs", include_str!("last-release/host.rs"));
    project.write("kernels/src/lib.rs", include_str!("last-release/kernels.rs"));
    assert!(succeeds(&mut cargo_in(&project, "run")).contains("every answer is right"));

    let flags = [
        "--manifest-path",
        "kernels/Cargo.toml",
        "--no-fma",
        "--keep-libm",
        "--stack-size",
        "8192",
        "--line-info",
    ];
    succeeds(project.build().args(flags));
    for entry in ["vecadd", "scale_f32", "scale_u8"] {
        assert!(project.read("out.ptx").contains(&format!(".entry {entry}(")), "{entry}");
    }
}
