//! A compiled module, embedded in the program.

use super::{Result, error::require, gpu::Gpu};
use cust::module::Module;

/// What `CudaBuilder::embed` writes: the PTX and each cubin, with its architecture; and each kernel, with a
/// hash of its parameters' layouts on the GPU.
#[doc(hidden)]
pub type Listing = (
    (&'static str, &'static str),
    &'static [(&'static str, &'static [u8])],
    &'static [(&'static str, u64)],
);

/// A module that [`include_kernels!`](crate::include_kernels) embedded.
///
/// # Safety
/// Only that macro implements it.
pub unsafe trait Image: 'static {
    #[doc(hidden)]
    const LISTING: Option<Listing>;

    /// Its PTX, which any other library can load too.
    const PTX: &'static str = match Self::LISTING {
        Some(((_, ptx), ..)) => ptx,
        None => "",
    };
}

/// No module at all, which is enough for the CPU. A kernel crate's own tests need no build script with it.
pub struct WithoutImage;

// SAFETY: nothing is ever loaded from it.
unsafe impl Image for WithoutImage {
    const LISTING: Option<Listing> = None;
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

        // SAFETY: the builder wrote the listing from the module itself.
        unsafe impl $crate::Image for $image {
            const LISTING: ::core::option::Option<$crate::Listing> =
                ::core::option::Option::Some(include!(concat!(env!("OUT_DIR"), "/", $name, ".warpkiln/image.rs")));
        }
    };
}

/// Fails the build unless the module has the kernel, laid out as the host has it.
pub const fn expect_kernel(listing: Option<Listing>, name: &str, layout: u64) {
    let Some((_, _, mut kernels)) = listing else { return };
    while let [(own, on_gpu), rest @ ..] = kernels {
        if are_equal(own.as_bytes(), name.as_bytes()) {
            return assert!(
                *on_gpu == layout,
                "this kernel's parameters are laid out differently on the host and on the GPU; look for a `cfg`, or a cargo feature, that only one side has"
            );
        }
        kernels = rest;
    }
    panic!(
        "this kernel is not in the embedded module; if it is in a library, the kernel crate must `pub use` it"
    );
}

const fn are_equal(mut a: &[u8], mut b: &[u8]) -> bool {
    while let ([x, after_x @ ..], [y, after_y @ ..]) = (a, b) {
        if *x != *y {
            return false;
        }
        (a, b) = (after_x, after_y);
    }
    a.is_empty() && b.is_empty()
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
        (own, _) => own <= capability && own / 10 == capability / 10,
    }
}

/// Returns the module, and the architecture of its machine code if it came as that. The context is current.
pub fn load(listing: Option<Listing>, gpu: &Gpu) -> Result<(Module, Option<&'static str>)> {
    let Some(((ptx_arch, ptx), cubins, _)) = listing else {
        return Err(super::Error::Misuse("`WithoutImage` has no code for a GPU\nhelp: use `Device::cpu()`, or embed the kernels with a build script".into()));
    };
    let suitable = cubins.iter().filter(|(arch, _)| runs_on(arch, false, gpu.capability));
    // If the driver refuses it, the PTX either loads or says why not.
    if let Some((arch, cubin)) = suitable.max_by_key(|(arch, _)| split(arch))
        && let Ok(module) = Module::from_cubin(cubin, &[])
    {
        _ = crate::watch_panics(&module);
        return Ok((module, Some(arch)));
    }
    require!(
        runs_on(ptx_arch, true, gpu.capability),
        "the kernels are built for {ptx_arch}, which the {} (sm_{}) cannot run\nhelp: choose that architecture, with `CudaBuilder::arch` or WARPKILN_ARCH",
        gpu.name,
        gpu.capability
    );
    Ok((crate::load_ptx(ptx)?, None))
}
