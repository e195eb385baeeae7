//! The special registers that say where a thread is.

#[cfg(not(feature = "legacy"))]
use crate::glam::UVec3;

#[cfg(feature = "legacy")]
type UVec3 = vek::Vec3<u32>;

macro_rules! special_registers {
    ($($(#[$doc:meta])* $vector:ident { $($name:ident = $intrinsic:tt),* })*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $vector() -> UVec3 {
            UVec3::new($($name()),*)
        }

        $(
            #[doc = concat!("One component of [`", stringify!($vector), "`].")]
            #[inline(always)]
            pub fn $name() -> u32 {
                known_register!($intrinsic)
            }
        )*
    )*};
}

special_registers! {
    /// This thread's position in its block.
    thread_idx { thread_idx_x = "tid.x", thread_idx_y = "tid.y", thread_idx_z = "tid.z" }
    /// This block's position in the grid.
    block_idx { block_idx_x = "ctaid.x", block_idx_y = "ctaid.y", block_idx_z = "ctaid.z" }
    /// The size of a block, in threads.
    block_dim { block_dim_x = "ntid.x", block_dim_y = "ntid.y", block_dim_z = "ntid.z" }
    /// The size of the grid, in blocks.
    grid_dim { grid_dim_x = "nctaid.x", grid_dim_y = "nctaid.y", grid_dim_z = "nctaid.z" }
}
