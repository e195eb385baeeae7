//! The release of glam that a project has. Each is a crate of its own, so each has a feature.

use crate::data::{DeviceData, as_pod, layout};

macro_rules! device_data {
    ($glam:ident) => {
        device_data!($glam: Vec2 Vec3 Vec4 DVec2 DVec3 DVec4 Quat Mat3 Mat4 UVec2 UVec3 UVec4 IVec2 IVec3 IVec4);
    };
    ($glam:ident: $($ty:ident)*) => {$(
        // SAFETY: it holds only numbers.
        unsafe impl DeviceData for $glam::$ty {
            const LAYOUT: u64 = layout::<Self>(concat!("glam::", stringify!($ty)), &[]);
            as_pod!(bytemuck::bytes_of);
        }
    )*};
}

/// The first whose feature is on becomes `glam`.
macro_rules! choose {
    () => { pub use glam_0_30 as glam; };
    ($feature:literal $glam:ident $($rest:tt)*) => {
        #[cfg(feature = $feature)]
        pub use $glam as glam;
        #[cfg(not(feature = $feature))]
        choose!($($rest)*);
    };
}

macro_rules! releases {
    ($($feature:literal $glam:ident,)*) => {
        choose!($($feature $glam)*);
        $(#[cfg(feature = $feature)] device_data!($glam);)*
    };
}

device_data!(glam_0_30);
releases! {
    "glam-0.34" glam_0_34,
    "glam-0.33" glam_0_33,
    "glam-0.32" glam_0_32,
    "glam-0.31" glam_0_31,
    "glam-0.29" glam_0_29,
    "glam-0.28" glam_0_28,
    "glam-0.27" glam_0_27,
    "glam-0.26" glam_0_26,
    "glam-0.25" glam_0_25,
    "glam-0.24" glam_0_24,
    "glam-0.23" glam_0_23,
    "glam-0.22" glam_0_22,
}
