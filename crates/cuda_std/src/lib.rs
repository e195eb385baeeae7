//! Warpkiln's device library under the names of the published `cuda_std` 0.2, and no others. One line of
//! `[patch.crates-io]` gives it to every crate that depends on that.

#![no_std]

extern crate alloc;

pub use device::{
    FloatExt, GpuFloat, address_space, assert_eq, assert_ne, atomic, bf16, externally_visible, f16,
    float, gpu_only, half, intrinsics, io, kernel, mem, misc, print, println, ptr, vek, warp,
};

// What `#[kernel]` expands to.
#[cfg(not(target_os = "cuda"))]
#[doc(hidden)]
pub use device::executor;
#[doc(hidden)]
pub use device::launcher;
#[doc(hidden)]
pub use device::{data, kernel_abi};

pub mod shared {
    pub use device::shared::*;
}

/// A `*mut T` to `N` uninitialised elements in shared memory, as `shared_array![T; N]`.
#[macro_export]
macro_rules! shared_array {
    ($ty:ty; $length:expr) => {
        $crate::shared::__pointer_at_site(|| {}, ::core::marker::PhantomData::<[$ty; $length]>)
    };
}

/// Its vectors are vek's, whichever the rest of the project has.
pub mod thread {
    pub use device::thread::*;

    macro_rules! as_vek {
        ($($name:ident $vector:ident($($axis:ident),*))*) => {$(
            #[inline(always)]
            pub fn $name() -> crate::vek::$vector<u32> {
                let vector = device::thread::$name();
                crate::vek::$vector::new($(vector.$axis),*)
            }
        )*};
    }

    as_vek! {
        thread_idx Vec3(x, y, z)
        block_idx Vec3(x, y, z)
        block_dim Vec3(x, y, z)
        grid_dim Vec3(x, y, z)
        index_2d Vec2(x, y)
        index_3d Vec3(x, y, z)
    }
}

pub mod prelude {
    pub use crate::{assert_eq, assert_ne, f16, kernel, print, println, thread};
    pub use alloc::{
        borrow::ToOwned,
        boxed::Box,
        format,
        rc::Rc,
        string::{String, ToString},
        vec::Vec,
    };
}
