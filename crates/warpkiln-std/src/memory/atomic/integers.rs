//! `core`'s operations, on a pointer that is marked with the scope.

use super::{Atomic, Ordering, Scope};
use core::sync::atomic;

macro_rules! integers {
    ($($ty:ident as $core:ident),*) => {$(
        /// These are as on `core`'s atomics, panics for an ordering that makes no sense included.
        impl<S: Scope> Atomic<$ty, S> {
            /// The number.
            #[inline(always)]
            pub fn load(&self, order: Ordering) -> $ty {
                #[cfg(not(target_os = "cuda"))]
                crate::executor::poll();
                self.in_scope().load(order)
            }

            /// Replaces the number.
            #[inline(always)]
            pub fn store(&self, value: $ty, order: Ordering) {
                self.in_scope().store(value, order)
            }

            /// Stores `new` if the number is `current`. Returns the number before, as `Ok` if so.
            #[inline(always)]
            pub fn compare_exchange(&self, current: $ty, new: $ty, success: Ordering, failure: Ordering) -> Result<$ty, $ty> {
                #[cfg(not(target_os = "cuda"))]
                crate::executor::poll();
                self.in_scope().compare_exchange(current, new, success, failure)
            }

            /// Applies `change`, again if another thread came between. Returns the number before.
            #[inline(always)]
            pub fn update(&self, order: Ordering, mut change: impl FnMut($ty) -> $ty) -> $ty {
                #[cfg(not(target_os = "cuda"))]
                crate::executor::poll();
                let mut old = self.in_scope().load(Ordering::Relaxed);
                while let Err(seen) = self.in_scope().compare_exchange(old, change(old), order, Ordering::Relaxed) {
                    old = seen;
                }
                old
            }

            integers!(@operations $ty:
                swap "Replaces the number",
                fetch_add "Adds, wrapping",
                fetch_sub "Subtracts, wrapping",
                fetch_and "Keeps the bits that `value` has too",
                fetch_or "Sets the bits of `value`",
                fetch_xor "Flips the bits of `value`",
                fetch_min "Keeps the lesser",
                fetch_max "Keeps the greater"
            );

            #[inline(always)]
            fn in_scope(&self) -> &atomic::$core {
                // SAFETY: it is the same memory, aligned to its size, and all access to it is atomic.
                unsafe { atomic::$core::from_ptr(S::mark(self.as_ptr())) }
            }
        }
    )*};
    (@operations $ty:ident: $($name:ident $doc:literal),*) => {$(
        #[doc = concat!($doc, ", and returns the number before.")]
        #[inline(always)]
        pub fn $name(&self, value: $ty, order: Ordering) -> $ty {
            #[cfg(not(target_os = "cuda"))]
            crate::executor::poll();
            self.in_scope().$name(value, order)
        }
    )*};
}
integers!(u32 as AtomicU32, i32 as AtomicI32, u64 as AtomicU64, i64 as AtomicI64);
