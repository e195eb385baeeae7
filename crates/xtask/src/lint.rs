use crate::workspace::{Workspace, run};
use anyhow::Result;
use cuda_builder::{CudaBuilder, NvvmArch};

const DENY_WARNINGS: [&str; 3] = ["--", "--deny", "warnings"];

pub fn run_all(workspace: &Workspace) -> Result<()> {
    run(workspace.cargo("fmt").args(["--all", "--check"]))?;
    run(workspace.cargo("clippy").args(["--workspace", "--all-targets"]).args(DENY_WARNINGS))?;

    // Code behind `cfg(target_os = "cuda")` is invisible to the run above.
    let examples = workspace.examples().into_iter().map(|example| workspace.kernels_of(&example));
    for folder in [
        "crates/warpkiln-std",
        "tests/gpu/kernels",
        "tests/typed",
        "tests/defaults",
        "tests/corpus",
    ]
    .map(|folder| workspace.root.join(folder))
    .into_iter()
    .chain(examples)
    {
        run(CudaBuilder::new(folder).cargo_command("clippy")?.args(DENY_WARNINGS))?;
    }
    let hopper = |folder| CudaBuilder::new(workspace.root.join(folder)).arch(NvvmArch::Compute90a);
    for builder in [
        hopper("crates/warpkiln-std"),
        hopper("tests/library"),
        hopper("benches/kernels"),
        hopper("benches/tuned"),
        hopper("tests/legacy").build_args(&["--features=legacy"]),
    ] {
        run(builder.cargo_command("clippy")?.args(DENY_WARNINGS))?;
    }

    let mut doc = workspace.cargo("doc");
    run(doc
        .args(["--no-deps", "--package=warpkiln-std", "--package=warpkiln"])
        .env("RUSTDOCFLAGS", "--deny=warnings"))
}
