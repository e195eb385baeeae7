//! Values that the host sets, and that stay the same throughout a launch.

use core::{cell::UnsafeCell, ops::Deref};

/// A value in constant memory, which the host may change between launches. Reading is fastest when all
/// the threads of a warp read the same part.
///
/// ```
/// # use cuda_std::{Constant, constant, prelude::*};
/// #[constant]
/// static WEIGHTS: Constant<[f32; 3]> = Constant::new([0.25, 0.5, 0.25]);
///
/// #[kernel]
/// pub fn blur(input: &[f32], out: Output<f32>) {
///     for (i, out) in out {
///         *out = WEIGHTS.iter().zip(&input[i..]).map(|(weight, x)| weight * x).sum();
///     }
/// }
/// ```
///
/// The host sets it with `warpkiln::Module::set_constant`. With plain `cust` it is
/// `module.get_global(c"WEIGHTS")?.copy_from(&[0.0f32, 1.0, 0.0])?`, while no kernel that reads it runs.
#[repr(C)]
pub struct Constant<T> {
    value: UnsafeCell<T>,
    #[cfg(not(target_os = "cuda"))]
    key: &'static str,
}

// SAFETY: kernels only read it. The cell keeps rustc from building the first value into the code.
unsafe impl<T: Copy + Sync> Sync for Constant<T> {}

impl<T: Copy> Constant<T> {
    /// What it holds until the host sets it.
    pub const fn new(value: T) -> Self {
        Self {
            value: UnsafeCell::new(value),
            #[cfg(not(target_os = "cuda"))]
            key: "",
        }
    }

    pub(crate) const fn with_key(self, _key: &'static str) -> Self {
        Self {
            value: self.value,
            #[cfg(not(target_os = "cuda"))]
            key: _key,
        }
    }

    /// The name of its static.
    pub fn name(this: &Self) -> &'static str {
        Self::key(this).rsplit(':').next().unwrap_or_default()
    }

    #[doc(hidden)]
    pub fn key(_this: &Self) -> &'static str {
        on_gpu!("", else _this.key)
    }
}

impl<T> Deref for Constant<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        #[cfg(not(target_os = "cuda"))]
        if let Some(executor) = crate::executor::if_in_launch()
            && let Some(value) = executor.constant(core::ptr::from_ref(self).addr())
        {
            // SAFETY: it is a `T` that is never freed or changed.
            return unsafe { &*value.cast() };
        }
        // SAFETY: nothing writes it while a kernel runs.
        unsafe { &*self.value.get() }
    }
}

/// A kernel parameter that the host passes as a `T`, and that all threads read where it is.
///
/// A plain parameter is copied to each thread's stack once its address is needed, as for a computed
/// index. This one is not, which suits large tables and which a [`TensorMap`](crate::tma::TensorMap) needs.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct GridConstant<'a, T: Copy>(&'a T);

impl<'a, T: Copy> From<&'a T> for GridConstant<'a, T> {
    fn from(value: &'a T) -> Self {
        Self(value)
    }
}

impl<T: Copy> Deref for GridConstant<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.0
    }
}
