use crate::workspace::{Workspace, run};
use anyhow::Result;
use cuda_builder::{CudaBuilder, NvvmArch};
use std::process::Command;
use warpkiln_toolkit::{Environment, store};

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

    for name in &examples {
        let builder = CudaBuilder::new(workspace.kernels_of(name));
        let ptx = builder.copy_to(folder.join(format!("{name}.ptx"))).build()?;
        for arch in &targets {
            let cubin = workspace.toolkit.assemble(&ptx, *arch)?;
            store::write(&folder.join(format!("{name}.{}.cubin", arch.sm_name())), &cubin)?;
        }
        let names: Vec<_> = targets.iter().map(|arch| arch.sm_name()).collect();
        println!("{}: assembles for {}", ptx.display(), names.join(", "));
    }

    match warpkiln::init() {
        Err(error) if error.is_no_gpu() => {
            println!("\n{error}\n\nNot run, since there is no GPU: {}", examples.join(", "));
            return Ok(());
        }
        started => started?,
    }
    let programs = workspace.build_programs()?;
    examples.iter().try_for_each(|name| run(&mut Command::new(programs.join(name))))
}
