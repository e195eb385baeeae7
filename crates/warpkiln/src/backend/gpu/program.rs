use super::{Gpu, entry::GpuEntry};
use crate::{
    backend::{Backend, Entry, Program},
    calls::{DriverError, Handle},
    driver::module,
    error::{Error, Result, require},
    runtime,
};
use cuda_std::launcher::Statics;
use std::{alloc::Layout, sync::Arc};
use warpkiln_abi::manifest::{Manifest, family};

pub struct GpuProgram {
    gpu: Arc<Gpu>,
    pub module: Handle,
    /// The architecture of the machine code that was loaded, if it was not PTX.
    pub cubin: Option<&'static str>,
}

impl GpuProgram {
    pub fn load(gpu: Arc<Gpu>, manifest: Option<Manifest>) -> Result<Self> {
        gpu.enter()?;
        let (module, cubin) = load_best(manifest, &gpu)?;
        Ok(Self { gpu, module, cubin })
    }

    /// # Safety
    /// The module is loaded in the GPU's context, and has no other owner.
    #[cfg(feature = "cust")]
    pub unsafe fn adopt(gpu: Arc<Gpu>, module: Handle) -> Self {
        Self { gpu, module, cubin: None }
    }
}

impl Program for GpuProgram {
    fn as_gpu(&self) -> Option<&GpuProgram> {
        Some(self)
    }

    fn entry(self: Arc<Self>, name: &'static str, _: Statics) -> Result<Arc<dyn Entry>> {
        self.gpu.enter()?;
        // SAFETY: the entry keeps the module.
        let function =
            self.gpu.explain("find the kernel", unsafe { module::function(self.module, name) })?;
        Ok(Arc::new(GpuEntry::new(self.gpu.clone(), function, self)))
    }

    unsafe fn set_constant(
        &self,
        stream: &dyn Backend,
        _: usize,
        name: &str,
        value: *const u8,
        layout: Layout,
    ) -> Result<()> {
        self.gpu.enter()?;
        // SAFETY: the module is live.
        let found = unsafe { runtime::global(self.module, name) };
        let found = found.and_then(|found| found.ok_or(DriverError::NOT_FOUND));
        let (address, _) = self.gpu.explain("find the constant", found)?;
        // SAFETY: as the caller promises, the constant has the value's size.
        unsafe { stream.write(address, value, layout.size()) }
    }
}

impl Drop for GpuProgram {
    fn drop(&mut self) {
        // If the wait fails, a kernel may still run, so the module is left to the context.
        if self.gpu.wait_in_drop() {
            // SAFETY: it is not used again.
            unsafe { module::unload(self.module) }
        }
    }
}

/// 90 and `a` for `sm_90a`.
fn split(arch: &str) -> (u32, &str) {
    let name = arch.trim_start_matches("sm_");
    let digits = name.trim_end_matches(['a', 'f']);
    (digits.parse().unwrap_or(u32::MAX), &name[digits.len()..])
}

fn runs_on(arch: &str, is_ptx: bool, capability: u32) -> bool {
    match split(arch) {
        (own, "a") => own == capability,
        (own, "") if is_ptx => own <= capability,
        (own, _) => own <= capability && family(own) == family(capability),
    }
}

/// Returns the module, and the architecture of its machine code if it came as that. The context is current.
fn load_best(manifest: Option<Manifest>, gpu: &Gpu) -> Result<(Handle, Option<&'static str>)> {
    let Some(Manifest { arch: ptx_arch, ptx, cubins, .. }) = manifest else {
        return Err(Error::Misuse("there is no code for a GPU in `WithoutImage`, or in a program that was built with DOCS_RS set\nhelp: use `Device::cpu()`, or embed the kernels with a build script".into()));
    };
    let mut suitable: Vec<_> =
        cubins.iter().filter(|(arch, _)| runs_on(arch, false, gpu.capability)).collect();
    suitable.sort_by_key(|(arch, _)| split(arch));
    // If the driver refuses them all, the PTX either loads or says why not.
    let load = |&(arch, cubin): &(&'static str, &[u8])| {
        // SAFETY: the builder put ptxas's output in the manifest.
        Some((unsafe { module::load_cubin(cubin) }.ok()?, Some(arch)))
    };
    if let Some(loaded) = suitable.into_iter().rev().find_map(load) {
        return Ok(loaded);
    }
    require!(
        runs_on(ptx_arch, true, gpu.capability),
        "the kernels are built for {ptx_arch}, which the {} (sm_{}) cannot run\nhelp: choose that architecture, with `CudaBuilder::arch` or WARPKILN_ARCH",
        gpu.name,
        gpu.capability
    );
    Ok((module::load_ptx(ptx)?, None))
}
