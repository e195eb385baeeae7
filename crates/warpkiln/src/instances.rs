//! The kernels that [`compile_kernels!`](crate::compile_kernels) has made, in any crate of this program.

use crate::runtime::lock;
use std::{ffi::CStr, sync::Mutex};
use warpkiln_abi::{instance::Instance, manifest::Manifest};

static MODULES: Mutex<Vec<&'static Manifest>> = Mutex::new(Vec::new());

/// # Safety
/// The builder wrote the manifest, for a crate of this program.
#[doc(hidden)]
pub unsafe fn register(manifest: &'static Manifest) {
    lock(&MODULES).push(manifest);
}

pub fn modules() -> Vec<&'static Manifest> {
    lock(&MODULES).clone()
}

pub fn find(anchor: &CStr) -> Option<(&'static Manifest, &'static Instance)> {
    // Link-time optimisation adds a suffix to some symbols.
    let anchor = anchor.to_str().ok()?.split('.').next()?;
    let among = |manifest: &'static Manifest| {
        Some((manifest, manifest.instances.iter().find(|instance| instance.anchor == anchor)?))
    };
    modules().into_iter().find_map(among)
}

/// Compiles for the GPU every closure and kernel that this crate launches on a [`Device`](crate::Device). Write it once
/// in each such crate: a program, a library, an example or a test.
///
/// It takes the options of `CudaBuilder` by name, as in
/// `compile_kernels!(arch = "sm_90", cubins = ["sm_90"], fma_contraction = true)`.
#[macro_export]
macro_rules! compile_kernels {
    ($($options:tt)*) => {
        #[cfg(not(target_os = "cuda"))]
        const _: () = {
            use $crate::{__register as register, abi};
            $crate::__with_builder!($crate::__compile, [instances $($options)*] { register!(); });
        };
    };
}

#[cfg(not(feature = "compiler"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __with_builder {
    ($($any:tt)*) => {
        compile_error!("`compile_kernels!` needs a feature of warpkiln\nhelp: in Cargo.toml, give warpkiln `features = [\"compiler\"]`");
    };
}

/// It takes nothing in a build that makes no code.
#[doc(hidden)]
#[macro_export]
macro_rules! __register {
    () => {
        let _ = abi::VERSION;
    };
    ($manifest:expr) => {
        extern "C" fn before_main() {
            static MANIFEST: abi::manifest::Manifest = $manifest;
            // SAFETY: only the builder passes one.
            unsafe { $crate::__register_manifest(&MANIFEST) }
        }

        #[used]
        #[unsafe(link_section = ".init_array")]
        static BEFORE_MAIN: extern "C" fn() = before_main;
    };
}
