//! The kinds of kernel parameter that point into a device's buffer.
//!
//! [`Parameter`] is all that `#[kernel]`, a typed launch and the CPU executor know of a kind. So a crate adds one
//! of its own by implementing it:
//!
//! ```
//! use cuda_std::parameter::{Parameter, Reads, Slice};
//!
//! /// A slice whose indices wrap around.
//! #[repr(transparent)]
//! pub struct Ring<'a, T>(&'a [T]);
//!
//! // SAFETY: it is laid out as the slice, and allows nothing that the slice does not.
//! unsafe impl<'a, T> Parameter<'a> for Ring<'a, T> {
//!     type Element = T;
//!     type Access = Reads;
//!     type Extent = Slice;
//!     const NAME: &'static str = "Ring";
//! }
//!
//! #[cuda_std::kernel]
//! pub fn last(ring: Ring<f32>, out: &mut f32) {
//!     *out = ring.0[ring.0.len() - 1];
//! }
//! ```
//!
//! Every other type is passed by value.

use crate::{Output, Output2d, OutputChunks};

/// A kernel parameter that borrows a buffer for `'a`.
///
/// # Safety
/// The type consists of a pointer to the first element, followed by the `usize`s that its
/// [`Extent`](Self::Extent) names. Any such values from a live buffer are a valid one, in every thread of a launch
/// at once. Its safe methods do no more with the elements than its [`Access`](Self::Access) says.
pub unsafe trait Parameter<'a> {
    /// What the buffer holds.
    type Element;
    /// [`Reads`], [`Writes`] or [`Exclusive`].
    type Access: Access;
    /// [`Single`], [`Unchecked`], [`Slice`] or [`Rows`].
    type Extent: Extent;
    /// Tells it from other kinds, so that the host and the GPU cannot disagree unnoticed.
    const NAME: &'static str;
    /// The same for its const generics.
    const NUMBERS: &'static [u64] = &[];
}

mod sealed {
    pub trait Sealed {}
}

/// What a kernel may do with a parameter's elements.
pub trait Access: sealed::Sealed {
    /// Whether the launch must have a single thread.
    const IS_EXCLUSIVE: bool;
}

/// What a parameter says about the size of its buffer.
pub trait Extent: sealed::Sealed {
    /// How many `usize`s follow the pointer.
    const SIZES: usize;
}

macro_rules! markers {
    ($trait:ident::$constant:ident: $ty:ty { $($(#[$doc:meta])* $name:ident = $value:expr,)* }) => {$(
        $(#[$doc])*
        pub enum $name {}

        impl sealed::Sealed for $name {}

        impl $trait for $name {
            const $constant: $ty = $value;
        }
    )*};
}

markers!(Access::IS_EXCLUSIVE: bool {
    /// All threads share the elements, so only atomics can change. The host passes `&buffer`, or for atomics
    /// `&mut buffer`.
    Reads = false,
    /// Threads write different elements. The host passes `&mut buffer`.
    Writes = false,
    /// Like [`Writes`], in a launch of one thread.
    Exclusive = true,
});

markers!(Extent::SIZES: usize {
    /// Nothing, since the buffer must have exactly one element.
    Single = 0,
    /// Nothing, and the buffer may have any length.
    Unchecked = 0,
    /// The number of elements.
    Slice = 1,
    /// The width and the height, each at most [`LONGEST_SIDE`](crate::output::LONGEST_SIDE). The host passes
    /// `buffer.rows(width)`.
    Rows = 2,
});

macro_rules! parameters {
    ($($ty:ty: $access:ident $extent:ident;)*) => {$(
        // SAFETY: each is a reference or a pointer, or `repr(C)` with these fields.
        unsafe impl<'a, T> Parameter<'a> for $ty {
            type Element = T;
            type Access = $access;
            type Extent = $extent;
            const NAME: &'static str = stringify!($ty);
        }
    )*};
}

parameters! {
    &'a T: Reads Single;
    &'a mut T: Exclusive Single;
    &'a [T]: Reads Slice;
    *const T: Reads Unchecked;
    *mut T: Writes Unchecked;
    *const [T]: Reads Slice;
    *mut [T]: Writes Slice;
    Output<'a, T>: Writes Slice;
    Output2d<'a, T>: Writes Rows;
}

// SAFETY: it is a transparent `Output`.
unsafe impl<'a, T, const N: usize> Parameter<'a> for OutputChunks<'a, T, N> {
    type Element = T;
    type Access = Writes;
    type Extent = Slice;
    const NAME: &'static str = "OutputChunks";
    const NUMBERS: &'static [u64] = &[N as u64];
}

/// The elements of a `&str`. No buffer holds them, since a view could cut a character in two.
pub enum Utf8 {}

// SAFETY: it is a pointer and a length, and there is no buffer to make one from.
unsafe impl<'a> Parameter<'a> for &'a str {
    type Element = Utf8;
    type Access = Reads;
    type Extent = Slice;
    const NAME: &'static str = "&str";
}
