//! The folder that `warpkiln::include_kernels!` embeds: the PTX, the cubins, and Rust that lists them.

use crate::{CudaBuilderError, NvvmArch, Result, digest};
use std::{fs, path::Path, thread};
use warpkiln_toolkit::{IoContext, Toolkit, store};

pub fn check_cubins(toolkit: &Toolkit, ptx: NvvmArch, cubins: &[NvvmArch]) -> Result<()> {
    for &cubin in cubins {
        toolkit.check_arch(cubin)?;
        if !cubin.features().any(|feature| feature == ptx) {
            return Err(CudaBuilderError::CubinTooOld { ptx, cubin });
        }
    }
    Ok(())
}

/// `ptx` is in the module's cache folder, which the caller has locked.
pub fn write(
    folder: &Path,
    toolkit: &Toolkit,
    ptx: &Path,
    arch: NvvmArch,
    cubins: &[NvvmArch],
) -> Result<()> {
    let text = fs::read_to_string(ptx).cannot("read", ptx)?;
    let stamp = digest((&text, &toolkit.ptxas));
    let assemble = |arch: NvvmArch| -> Result<String> {
        let name = format!("{}.cubin", arch.sm_name());
        store::write(&folder.join(&name), &cached_cubin(toolkit, ptx, arch, &stamp)?)?;
        Ok(format!("({:?}, include_bytes!({name:?}))", arch.sm_name()))
    };
    let cubins = thread::scope(|scope| {
        let jobs: Vec<_> = cubins.iter().map(|&arch| scope.spawn(move || assemble(arch))).collect();
        jobs.into_iter()
            .map(|job| job.join().expect("assembling does not panic"))
            .collect::<Result<Vec<_>>>()
    })?;
    store::write(&folder.join("module.ptx"), text.as_bytes())?;
    let layouts: Vec<_> = warpkiln_backend::kernel_layouts(&text).collect();
    let listing = format!(
        "(({:?}, include_str!(\"module.ptx\")), &[{}], &{layouts:?})\n",
        arch.sm_name(),
        cubins.join(", ")
    );
    Ok(store::write(&folder.join("image.rs"), listing.as_bytes())?)
}

/// ptxas takes seconds to minutes, so another profile or a comment's edit does not run it again.
fn cached_cubin(toolkit: &Toolkit, ptx: &Path, arch: NvvmArch, stamp: &str) -> Result<Vec<u8>> {
    let prefix = format!("{}-", arch.sm_name());
    let file = ptx.with_file_name(format!("{prefix}{stamp}.cubin"));
    if let Ok(cubin) = fs::read(&file) {
        return Ok(cubin);
    }
    for stale in store::entries_named(&ptx.with_file_name(""), &prefix) {
        fs::remove_file(&stale).cannot("remove", stale)?;
    }
    let cubin = toolkit.assemble(ptx, arch)?;
    store::write(&file, &cubin)?;
    Ok(cubin)
}
