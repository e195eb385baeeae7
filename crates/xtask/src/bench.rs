//! The benchmarks, in a folder that can be copied to a machine with a Hopper GPU and nvcc.

use crate::workspace::Workspace;
use anyhow::{Context, Result};
use cuda_builder::{CudaBuilder, NvvmArch};
use std::{fs, path::PathBuf};
use warpkiln_toolkit::{Compiler, Environment, store};
use xshell::cmd;

pub fn write(workspace: &Workspace) -> Result<()> {
    let (benches, folder) =
        (workspace.root.join("benches"), workspace.empty_folder("bench-bundle")?);
    // nvcc fuses by default, and so does cuBLAS.
    let build =
        |kernels: PathBuf, arch| CudaBuilder::new(kernels).arch(arch).fma_contraction(true).build();
    let hopper = NvvmArch::Compute90;
    let modules = [
        ("kernels", build(benches.join("kernels"), hopper)?, hopper),
        ("everyday", CudaBuilder::new(benches.join("everyday")).arch(hopper).build()?, hopper),
        ("everyday-fused", build(benches.join("everyday"), hopper)?, hopper),
        ("tuned", build(benches.join("tuned"), NvvmArch::Compute90a)?, NvvmArch::Compute90a),
        ("ed25519", build(workspace.kernels_of("ed25519"), NvvmArch::default())?, hopper),
        (
            "block_sort",
            CudaBuilder::new(workspace.root.join("examples/block_sort")).arch(hopper).build()?,
            hopper,
        ),
        ("stock", with_stock_rustc(workspace)?, hopper),
    ];
    for (name, ptx, arch) in modules {
        let cubin = workspace.toolkit.assemble(&ptx, arch)?;
        store::write(&folder.join(format!("modules/{name}.cubin")), &cubin)?;
    }
    for twin in store::entries_named(&benches.join("twins"), "") {
        let name = twin.file_name().context("a file has a name")?;
        store::write(&folder.join("twins").join(name), &fs::read(&twin)?)?;
    }
    let cargo = &workspace.cargo;
    cmd!(workspace.shell, "{cargo} build --release --package bench-runner").run()?;
    fs::copy(workspace.target.join("release/bench-runner"), folder.join("run"))?;
    println!(
        "{}: copy it to a machine with a Hopper GPU and nvcc, and start its `run`",
        folder.display()
    );
    Ok(())
}

/// rustc's own PTX, at level 3 with fat LTO. Only `core` is Warpkiln's build, as a toolchain may have none.
fn with_stock_rustc(workspace: &Workspace) -> Result<PathBuf> {
    let env = Environment::current();
    let sysroot = cuda_builder::sysroot::ensure(&env, &Compiler::find(&env)?)?;
    let folder = workspace.target.join("stock-rustc");
    let (ptx, target) = (folder.join("stock.ptx"), cuda_builder::sysroot::target_file(&sysroot));
    let flags = format!("--sysroot={}\x1f-Ctarget-cpu=sm_90", sysroot.display());
    let (cargo, profile) = (
        &workspace.cargo,
        ["lto='fat'", "codegen-units=1"]
            .map(|setting| format!("--config=profile.release.{setting}")),
    );
    cmd!(workspace.shell, "{cargo} rustc --release --package=bench-stock --crate-type=staticlib -Zjson-target-spec --target {target} --target-dir {folder} {profile...} -- --emit=asm={ptx}")
        .env("RUSTC_BOOTSTRAP", "1").env("CARGO_ENCODED_RUSTFLAGS", flags).run()?;
    // That `core` has line tables, for which LLVM writes sections that ptxas refuses.
    let text = fs::read_to_string(&ptx)?.replace(", debug\n", "\n");
    let code = text.lines().map(str::trim_start).take_while(|line| !line.starts_with(".section"));
    let code: Vec<_> =
        code.filter(|line| !line.starts_with(".loc\t") && !line.starts_with(".file")).collect();
    store::write(&ptx, code.join("\n").as_bytes())?;
    Ok(ptx)
}
