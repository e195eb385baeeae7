//! Atomics with a scope, floats included.
//!
//! An operation is atomic, and its ordering holds, among the threads of its scope. A narrower scope is
//! cheaper. `core`'s own atomics work too, and have [`System`] scope.
//!
//! An atomic has the layout of its number, so the host passes a buffer of `f32` for a `&[AtomicF32]`.
//!
//! ```
//! # use cuda_std::{atomic::{AtomicU32, Ordering}, grid, kernel};
//! #[kernel]
//! pub fn count(bytes: &[u8], bins: &[AtomicU32; 256]) {
//!     for i in grid::stride(bytes.len()) {
//!         bins[usize::from(bytes[i])].fetch_add(1, Ordering::Relaxed);
//!     }
//! }
//! ```

mod combined;
mod floats;
mod integers;
pub mod intrinsics;
pub mod mid;
mod scope;

pub use core::sync::atomic::Ordering;
pub use scope::{Block, Device, InShared, Scope, System, fence};

use core::{cell::UnsafeCell, marker::PhantomData};

/// A number that the threads of the scope `S` may update at once.
#[repr(transparent)]
pub struct Atomic<T: Number, S: Scope = Device>(UnsafeCell<T>, PhantomData<S>);

// SAFETY: all access is atomic. Beyond the scope an update may be lost, which leaves a wrong number.
unsafe impl<T: Number, S: Scope + Sync> Sync for Atomic<T, S> {}

/// An element of [`Shared::as_atomics`](crate::shared::Shared::as_atomics). It is not `Sync`, so no reference to
/// one can get into a static and outlive its block.
pub type SharedAtomic<T> = Atomic<T, InShared>;

/// `u32`, `i32`, `u64`, `i64`, `f32` or `f64`.
pub trait Number: bytemuck::Pod + scope::Sealed {}

impl<T: Number, S: Scope> Atomic<T, S> {
    /// An atomic that holds `value`.
    pub const fn new(value: T) -> Self {
        Self(UnsafeCell::new(value), PhantomData)
    }

    /// The number at `pointer`, as an atomic.
    ///
    /// # Safety
    /// The pointer is aligned and valid during `'a`, and no thread meanwhile accesses it plainly.
    #[inline(always)]
    pub const unsafe fn from_ptr<'a>(pointer: *mut T) -> &'a Self {
        // SAFETY: the layouts are the same, and the caller answers for the rest.
        unsafe { &*pointer.cast() }
    }

    /// The number's address.
    #[inline(always)]
    pub const fn as_ptr(&self) -> *mut T {
        self.0.get()
    }

    /// The number, now that nothing else can update it.
    pub fn into_inner(self) -> T {
        self.0.into_inner()
    }
}

impl<T: Number + Default, S: Scope> Default for Atomic<T, S> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

macro_rules! numbers {
    ($($ty:ident)*) => {pastey::paste! {$(
        impl scope::Sealed for $ty {}
        impl Number for $ty {}

        #[doc = concat!("An `", stringify!($ty), "` that is atomic among the threads of one GPU.")]
        pub type [<Atomic $ty:upper>] = Atomic<$ty, Device>;
        #[doc = concat!("An `", stringify!($ty), "` that is atomic among the threads of one block.")]
        pub type [<BlockAtomic $ty:upper>] = Atomic<$ty, Block>;
        #[doc = concat!("An `", stringify!($ty), "` that is atomic among all GPUs and the host.")]
        pub type [<SystemAtomic $ty:upper>] = Atomic<$ty, System>;
    )*}};
}
numbers!(u32 i32 u64 i64 f32 f64);

/// A function that calls one method of the atomic at a pointer, which is its first parameter.
macro_rules! on_pointer {
    ($name:ident(*$kind:tt $number:ty $(, $param:ident: $ty:ty)*) -> $result:ty = $scope:ident::$method:ident $($rest:tt)*) => {
        #[doc = concat!("`", stringify!($method), "` of an [`Atomic`] with [`", stringify!($scope), "`] scope.")]
        ///
        /// # Safety
        /// As for [`Atomic::from_ptr`].
        #[inline(always)]
        pub unsafe fn $name(pointer: *$kind $number $(, $param: $ty)*) -> $result {
            // SAFETY: the caller answers for the pointer.
            unsafe { Atomic::<$number, $scope>::from_ptr(pointer as *mut $number) }.$method $($rest)*
        }
    };
}
use on_pointer;
