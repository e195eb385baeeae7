//! `core`'s operations, on a pointer that is marked with the scope.

use super::{Atomic, Ordering, Scope};
use core::sync::atomic;

macro_rules! integers {
    ($($ty:ident as $core:ident),*) => {$(
        /// These are as on `core`'s atomics, panics for an ordering that makes no sense included.
        impl<S: Scope> Atomic<$ty, S> {
            /// The number.
            #[inline(always)]
            #[cfg_attr(not(target_os = "cuda"), track_caller)]
            pub fn load(&self, order: Ordering) -> $ty {
                self.announce(true, false, order);
                self.in_scope().load(order)
            }

            /// Replaces the number.
            #[inline(always)]
            #[cfg_attr(not(target_os = "cuda"), track_caller)]
            pub fn store(&self, value: $ty, order: Ordering) {
                self.announce(false, true, order);
                self.in_scope().store(value, order)
            }

            /// Stores `new` if the number is `current`. Returns the number before, as `Ok` if so.
            #[inline(always)]
            #[cfg_attr(not(target_os = "cuda"), track_caller)]
            pub fn compare_exchange(&self, current: $ty, new: $ty, success: Ordering, failure: Ordering) -> Result<$ty, $ty> {
                self.announce(true, true, success);
                self.in_scope().compare_exchange(current, new, success, failure)
            }

            /// Applies `change`, again if another thread came between. Returns the number before.
            #[inline(always)]
            #[cfg_attr(not(target_os = "cuda"), track_caller)]
            pub fn update(&self, order: Ordering, mut change: impl FnMut($ty) -> $ty) -> $ty {
                self.announce(true, true, order);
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

            /// Tells the CPU executor of the operation that follows.
            #[inline(always)]
            #[cfg_attr(not(target_os = "cuda"), track_caller)]
            #[cfg_attr(target_os = "cuda", allow(unused_variables))]
            fn announce(&self, reads: bool, writes: bool, order: Ordering) {
                #[cfg(not(target_os = "cuda"))]
                if let Some(executor) = crate::executor::if_in_launch() {
                    executor.atomic(crate::executor::AtomicOperation {
                        address: self.as_ptr().addr(),
                        size: size_of::<$ty>(),
                        reads,
                        writes,
                        order,
                        peek: &|| self.in_scope().load(Ordering::Relaxed) as u64,
                    });
                }
            }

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
        #[cfg_attr(not(target_os = "cuda"), track_caller)]
        pub fn $name(&self, value: $ty, order: Ordering) -> $ty {
            self.announce(true, true, order);
            self.in_scope().$name(value, order)
        }
    )*};
}
integers!(u32 as AtomicU32, i32 as AtomicI32, u64 as AtomicU64, i64 as AtomicI64);
