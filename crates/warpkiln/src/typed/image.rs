//! A compiled module, embedded in the program.

use super::{Result, error::require, gpu::Gpu};
use cust::module::Module;
use warpkiln_abi::manifest::{Manifest, family};

/// A module that [`include_kernels!`](crate::include_kernels) embedded.
///
/// # Safety
/// Only that macro implements it.
pub unsafe trait Image: 'static {
    #[doc(hidden)]
    const MANIFEST: Option<Manifest>;

    /// Its PTX, which any other library can load too.
    const PTX: &'static str = match Self::MANIFEST {
        Some(manifest) => manifest.ptx,
        None => "",
    };
}

/// No module at all, which is enough for the CPU. A kernel crate's own tests need no build script with it.
pub struct WithoutImage;

// SAFETY: nothing is ever loaded from it.
unsafe impl Image for WithoutImage {
    const MANIFEST: Option<Manifest> = None;
}

/// `include_kernels!(Kernels)` defines that type as the [`Image`] from the build script's
/// `CudaBuilder::embed`. `include_kernels!(Kernels, "name")` is for `embed_as`.
#[macro_export]
macro_rules! include_kernels {
    ($visibility:vis $image:ident) => {
        $crate::include_kernels!($visibility $image, "kernels");
    };
    ($visibility:vis $image:ident, $name:literal) => {
        /// The compiled kernels.
        $visibility struct $image;

        // SAFETY: the builder wrote the manifest from the module itself.
        unsafe impl $crate::Image for $image {
            const MANIFEST: ::core::option::Option<$crate::abi::manifest::Manifest> = {
                use $crate::abi::{expect_version, manifest::{Item, Manifest}};
                ::core::option::Option::Some(include!(concat!(env!("OUT_DIR"), "/", $name, ".warpkiln/image.rs")))
            };
        }
    };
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
pub fn load(manifest: Option<Manifest>, gpu: &Gpu) -> Result<(Module, Option<&'static str>)> {
    let Some(Manifest { arch: ptx_arch, ptx, cubins, .. }) = manifest else {
        return Err(super::Error::Misuse("`WithoutImage` has no code for a GPU\nhelp: use `Device::cpu()`, or embed the kernels with a build script".into()));
    };
    let mut suitable: Vec<_> =
        cubins.iter().filter(|(arch, _)| runs_on(arch, false, gpu.capability)).collect();
    suitable.sort_by_key(|(arch, _)| split(arch));
    // If the driver refuses them all, the PTX either loads or says why not.
    let load = |&(arch, cubin): &(&'static str, &[u8])| {
        Some((Module::from_cubin(cubin, &[]).ok()?, Some(arch)))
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
    Ok((crate::load_ptx(ptx)?, None))
}
