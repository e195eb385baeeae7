//! A compiled module, embedded in the program.

use warpkiln_abi::manifest::Manifest;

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
            #[cfg(target_os = "cuda")]
            const MANIFEST: ::core::option::Option<$crate::abi::manifest::Manifest> = ::core::option::Option::None;
            #[cfg(not(target_os = "cuda"))]
            const MANIFEST: ::core::option::Option<$crate::abi::manifest::Manifest> = {
                #[allow(unused_imports)]
                use $crate::{__compile as compile, __register as register, abi};
                include!(concat!(env!("OUT_DIR"), "/", $name, ".warpkiln/image.rs"))
            };
        }
    };
}
