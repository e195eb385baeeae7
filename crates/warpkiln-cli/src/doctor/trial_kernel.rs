//! Compiles a kernel from scratch and runs it.

use super::report::{Report, Status};
use anyhow::{Result, ensure};
use cuda_builder::{CudaBuilder, NvvmArch};
use std::fs;
use warpkiln_abi::{
    kernel::ONE_POINTER,
    symbols::{KERNEL, KERNEL_BODY, KERNEL_CALLER},
};
use warpkiln_driver::{Driver, Gpu};
use warpkiln_toolkit::{Toolkit, store};

const MANIFEST: &str = "[package]\nname = \"warpkiln-trial\"\nedition = \"2024\"\n[workspace]\n";

/// What `#[kernel]` expands to, so that the trial needs no `cuda_std` and no registry.
fn source() -> String {
    format!(
        r#"#![no_std]

#[unsafe(export_name = "{KERNEL_BODY}trial")]
#[inline(never)]
fn trial(value: &mut u32) {{ *value = *value * 3 + 1 }}

#[unsafe(export_name = "{KERNEL_CALLER}trial")]
unsafe fn call(value: *const &mut u32) {{ trial(unsafe {{ value.read() }}) }}

#[unsafe(export_name = "{KERNEL}trial")]
static DESCRIPTOR: [u64; {}] = {ONE_POINTER:?};

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {{ loop {{}} }}
"#,
        ONE_POINTER.len()
    )
}

pub fn check(report: &mut Report, driver: &Driver, gpu: &Gpu, toolkit: Option<&Toolkit>) {
    let Some(toolkit) = toolkit else {
        return report.add("kernel", Status::Skipped, "not run, since it cannot be compiled");
    };
    report.check("kernel", compile_and_run(driver, gpu, toolkit), |arch| {
        format!("compiled for {arch}, and gave the right answer on {}", gpu.name)
    });
}

fn compile_and_run(driver: &Driver, gpu: &Gpu, toolkit: &Toolkit) -> Result<NvvmArch> {
    // The default, unless the GPU is older.
    let own = gpu.capability.0 * 10 + gpu.capability.1;
    let newest = NvvmArch::default().capability().min(own);
    let arch: NvvmArch = newest.to_string().parse()?;
    let folder = tempfile::tempdir()?;
    store::write(&folder.path().join("Cargo.toml"), MANIFEST.as_bytes())?;
    store::write(&folder.path().join("src/lib.rs"), source().as_bytes())?;
    let ptx =
        CudaBuilder::new(folder.path()).arch(arch).build_args(&["--quiet", "--offline"]).build()?;
    let image = match super::driver::takes_ptx(driver, Some(toolkit)) {
        true => fs::read(&ptx)?,
        false => toolkit.assemble(&ptx, own.to_string().parse()?)?,
    };
    // SAFETY: the image is whole, and `trial` takes one `&mut u32`.
    let answer = unsafe { driver.run_once(&image, c"trial", 14) }?;
    ensure!(
        answer == 43,
        "3 * 14 + 1 came out as {answer}\nhelp: check the GPU with `nvidia-smi -q`; if it is healthy, please report this"
    );
    Ok(arch)
}
