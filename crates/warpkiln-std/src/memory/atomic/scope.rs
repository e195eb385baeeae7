//! The scopes, and the instructions that name one.

use super::Ordering;
use core::marker::PhantomData;

pub trait Sealed {}

/// The threads among which an operation is atomic: [`Block`], [`Device`] or [`System`].
pub trait Scope: Sealed + 'static {
    /// The same pointer, marked so that the back end gives one of `core`'s atomic operations this scope.
    #[doc(hidden)]
    fn mark<T>(pointer: *mut T) -> *mut T;

    #[doc(hidden)]
    fn fence(is_sequential: bool);

    /// `core` has no atomic addition of floats. The pointer is valid, and not to a thread's stack.
    #[doc(hidden)]
    unsafe fn add_f32(pointer: *mut f32, value: f32, order: Ordering) -> f32;

    #[doc(hidden)]
    unsafe fn add_f64(pointer: *mut f64, value: f64, order: Ordering) -> f64;
}

/// Like `core`'s `fence`, among the threads of the scope `S`. With `Relaxed` it does nothing.
#[inline(always)]
pub fn fence<S: Scope>(order: Ordering) {
    match order {
        Ordering::Relaxed => {}
        _ => on_gpu!(S::fence(order == Ordering::SeqCst), else crate::executor::fence(order)),
    }
}

macro_rules! add_float {
    ($name:ident $ty:ident $register:ident $scope:literal) => {
        #[inline(always)]
        unsafe fn $name(pointer: *mut $ty, value: $ty, order: Ordering) -> $ty {
            let old;
            macro_rules! with {
                ($qualifiers:expr) => {
                    // SAFETY: the caller answers for the pointer.
                    unsafe {
                        asm!(
                            concat!("atom", $qualifiers, ".add.", stringify!($ty), " {}, [{}], {};"),
                            out($register) old, in(reg64) pointer, in($register) value,
                        )
                    }
                };
            }
            // Orderings on the access itself came with compute_70, and scopes with compute_60.
            let has_orderings = cfg!(target_feature = "compute_70");
            if order == Ordering::SeqCst || !has_orderings {
                fence::<Self>(order);
            }
            match order {
                _ if !cfg!(target_feature = "compute_60") => with!(""),
                _ if !has_orderings => with!(concat!(".", $scope)),
                Ordering::Relaxed => with!(concat!(".relaxed.", $scope)),
                Ordering::Acquire => with!(concat!(".acquire.", $scope)),
                Ordering::Release => with!(concat!(".release.", $scope)),
                _ => with!(concat!(".acq_rel.", $scope)),
            }
            if !has_orderings {
                fence::<Self>(order);
            }
            old
        }
    };
}

macro_rules! scopes {
    ($($(#[$doc:meta])* $name:ident($marker:ty) = $scope:literal, formerly $level:literal;)*) => {$(
        $(#[$doc])*
        pub struct $name(PhantomData<$marker>);

        impl Sealed for $name {}

        impl Scope for $name {
            #[inline(always)]
            fn mark<T>(pointer: *mut T) -> *mut T {
                #[cfg(target_os = "cuda")]
                {
                    unsafe extern "C" {
                        #[link_name = warpkiln_abi::symbol!(SCOPE, $scope)]
                        safe fn mark(pointer: *mut u8) -> *mut u8;
                    }
                    mark(pointer.cast()).cast()
                }
                #[cfg(not(target_os = "cuda"))]
                pointer
            }

            #[inline(always)]
            fn fence(is_sequential: bool) {
                // SAFETY: a fence touches no memory itself.
                unsafe {
                    match is_sequential {
                        _ if !cfg!(target_feature = "compute_70") => asm!(concat!("membar.", $level, ";")),
                        true => asm!(concat!("fence.sc.", $scope, ";")),
                        false => asm!(concat!("fence.acq_rel.", $scope, ";")),
                    }
                }
            }

            add_float!(add_f32 f32 reg32 $scope);
            add_float!(add_f64 f64 reg64 $scope);
        }
    )*};
}

scopes! {
    /// The threads of one block.
    Block(()) = "cta", formerly "cta";
    /// [`Block`], for an atomic in that block's shared memory.
    InShared(core::cell::Cell<()>) = "cta", formerly "cta";
    /// The threads of one GPU, in any kernel.
    Device(()) = "gpu", formerly "gl";
    /// The threads of every GPU and of the host, as far as the memory's kind and the bus allow.
    System(()) = "sys", formerly "sys";
}
