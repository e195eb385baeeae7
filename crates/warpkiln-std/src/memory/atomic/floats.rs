//! Addition is an instruction of its own. The rest works on the float's bits.

use super::{Atomic, Ordering, Scope, combined};
use crate::ptr::{AddressSpace, is_in_address_space};

/// The GPU's atomic addition of `f32` flushes subnormals to zero. An addend of at least 2⁻¹⁰⁰ rounds a subnormal
/// away in any case, and cannot cancel to leave one.
const LEAST_EXACT_ADDEND: f32 = f32::from_bits((127 - 100) << 23);

macro_rules! floats {
    ($($ty:ident as $bits:ident, $add:ident from $arch:literal $(, exact from $least:expr)?;)*) => {$(
        impl<S: Scope> Atomic<$ty, S> {
            /// The number.
            #[inline(always)]
            #[cfg_attr(not(target_os = "cuda"), track_caller)]
            pub fn load(&self, order: Ordering) -> $ty {
                $ty::from_bits(self.bits().load(order))
            }

            /// Replaces the number.
            #[inline(always)]
            #[cfg_attr(not(target_os = "cuda"), track_caller)]
            pub fn store(&self, value: $ty, order: Ordering) {
                self.bits().store(value.to_bits(), order)
            }

            /// Stores `new` if the number has the bits of `current`. Returns the number before, as `Ok` if so.
            #[inline(always)]
            #[cfg_attr(not(target_os = "cuda"), track_caller)]
            pub fn compare_exchange(&self, current: $ty, new: $ty, success: Ordering, failure: Ordering) -> Result<$ty, $ty> {
                let outcome = self.bits().compare_exchange(current.to_bits(), new.to_bits(), success, failure);
                outcome.map($ty::from_bits).map_err($ty::from_bits)
            }

            /// Applies `change`, again if another thread came between. Returns the number before.
            #[inline(always)]
            #[cfg_attr(not(target_os = "cuda"), track_caller)]
            pub fn update(&self, order: Ordering, mut change: impl FnMut($ty) -> $ty) -> $ty {
                $ty::from_bits(self.bits().update(order, |bits| change($ty::from_bits(bits)).to_bits()))
            }

            /// Adds, and returns the number before. The threads' order varies from run to run, and with it
            /// the rounding.
            #[inline(always)]
            #[cfg_attr(not(target_os = "cuda"), track_caller)]
            pub fn fetch_add(&self, value: $ty, order: Ordering) -> $ty {
                // SAFETY: the pointer is to this atomic. The instruction is kept off the stack, where it faults.
                unsafe {
                    if !cfg!(target_feature = $arch) || is_in_address_space(self, AddressSpace::Local) {
                        self.update(order, |old| old + value)
                    } $(else if value.abs() < $least {
                        combined::add(self.bits(), value, order)
                    })? else {
                        S::$add(self.as_ptr(), value, order)
                    }
                }
            }

            /// [`Self::fetch_add`] of `-value`.
            #[inline(always)]
            #[cfg_attr(not(target_os = "cuda"), track_caller)]
            pub fn fetch_sub(&self, value: $ty, order: Ordering) -> $ty {
                self.fetch_add(-value, order)
            }

            /// Keeps the lesser, or the one that is not NaN, and returns the number before.
            #[inline(always)]
            #[cfg_attr(not(target_os = "cuda"), track_caller)]
            pub fn fetch_min(&self, value: $ty, order: Ordering) -> $ty {
                self.update(order, |old| old.min(value))
            }

            /// Keeps the greater, or the one that is not NaN, and returns the number before.
            #[inline(always)]
            #[cfg_attr(not(target_os = "cuda"), track_caller)]
            pub fn fetch_max(&self, value: $ty, order: Ordering) -> $ty {
                self.update(order, |old| old.max(value))
            }

            floats!(@on_bits $ty: swap fetch_and fetch_or fetch_xor);

            #[inline(always)]
            fn bits(&self) -> &Atomic<$bits, S> {
                // SAFETY: the layouts are the same, and each takes any bits.
                unsafe { Atomic::from_ptr(self.as_ptr().cast()) }
            }
        }
    )*};
    (@on_bits $ty:ident: $($name:ident)*) => {$(
        #[doc = concat!("An integer's `", stringify!($name), "`, on the float's bits.")]
        #[inline(always)]
        #[cfg_attr(not(target_os = "cuda"), track_caller)]
        pub fn $name(&self, value: $ty, order: Ordering) -> $ty {
            $ty::from_bits(self.bits().$name(value.to_bits(), order))
        }
    )*};
}

floats! {
    f32 as u32, add_f32 from "compute_50", exact from LEAST_EXACT_ADDEND;
    f64 as u64, add_f64 from "compute_60";
}
