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
        r#"#[unsafe(export_name = "{KERNEL_BODY}trial")]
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
    if toolkit.is_none() {
        return report.add("kernel", Status::Skipped, "not run, since it cannot be compiled");
    }
    report.check("kernel", compile_and_run(driver, gpu), |arch| {
        format!("compiled for {arch}, and gave the right answer on {}", gpu.name)
    });
}

fn compile_and_run(driver: &Driver, gpu: &Gpu) -> Result<NvvmArch> {
    // The default, unless the GPU is older.
    let newest = NvvmArch::default().capability().min(gpu.capability.0 * 10 + gpu.capability.1);
    let arch: NvvmArch = newest.to_string().parse()?;
    let folder = tempfile::tempdir()?;
    store::write(&folder.path().join("Cargo.toml"), MANIFEST.as_bytes())?;
    store::write(&folder.path().join("src/lib.rs"), source().as_bytes())?;
    let ptx = fs::read_to_string(
        CudaBuilder::new(folder.path()).arch(arch).build_args(&["--quiet", "--offline"]).build()?,
    )?;
    // SAFETY: `trial` takes one `&mut u32`.
    let answer = unsafe { driver.run_once(&ptx, c"trial", 14) }?;
    ensure!(
        answer == 43,
        "3 * 14 + 1 came out as {answer}\nhelp: check the GPU with `nvidia-smi -q`; if it is healthy, please report this"
    );
    Ok(arch)
}
