use crate::workspace::Workspace;
use anyhow::{Result, ensure};
use cuda_builder::{CudaBuilder, NvvmArch};
use std::{path::Path, process::Command};
use warpkiln_toolkit::{Environment, store};

/// The status of an example that has said why it cannot run here.
const NOT_RUN: i32 = 77;
const ASSEMBLED_FOR: [NvvmArch; 3] =
    [NvvmArch::Compute75, NvvmArch::Compute90, NvvmArch::Compute120];

pub fn run_all(workspace: &Workspace) -> Result<()> {
    let (folder, examples) = (workspace.target.join("ptx-examples"), workspace.examples());
    let written_for = NvvmArch::from_environment(&Environment::current())?;
    // PTX assembles for its own architecture and for later ones.
    let later = ASSEMBLED_FOR
        .into_iter()
        .filter(|arch| arch.capability() > written_for.capability() && !written_for.is_specific());
    let targets: Vec<_> = [written_for].into_iter().chain(later).collect();

    let programs = workspace.build_programs()?;
    for name in &examples {
        let file = format!("{name}.ptx");
        let ptx = folder.join(&file);
        match workspace.kernels_of(name) {
            kernels if kernels.is_dir() => drop(CudaBuilder::new(kernels).copy_to(&ptx).build()?),
            _ => store::write(
                &ptx,
                &workspace.shell.read_binary_file(workspace.ptx_of_programs().join(file))?,
            )?,
        }
        for arch in &targets {
            let cubin = folder.join(format!("{name}.{}.cubin", arch.sm_name()));
            // PTX that has not changed keeps its time.
            if modified(&cubin) < modified(&ptx) {
                workspace.shell.remove_path(&cubin)?;
                store::write(&cubin, &workspace.toolkit.assemble(&ptx, *arch)?)?;
            }
        }
        let names: Vec<_> = targets.iter().map(|arch| arch.sm_name()).collect();
        println!("{}: assembles for {}", ptx.display(), names.join(", "));
    }

    examples.iter().try_for_each(|name| run(&programs.join(name)))?;
    run(&crate::cmake::build(workspace)?)
}

fn run(program: &Path) -> Result<()> {
    let status = Command::new(program).status()?;
    ensure!(
        status.success() || status.code() == Some(NOT_RUN),
        "{} ended with {status}",
        program.display()
    );
    Ok(())
}

fn modified(file: &Path) -> Option<std::time::SystemTime> {
    file.metadata().ok()?.modified().ok()
}
