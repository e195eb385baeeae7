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

use crate::{
    input::{Input2d, Input3d},
    output::*,
};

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
    /// [`Single`], [`Unchecked`], [`Slice`], [`Rows`], [`Layers`], [`StridedRows`] or [`StridedLayers`].
    type Extent: Extent;
    /// Tells it from other kinds, so that the host and the GPU cannot disagree unnoticed.
    const NAME: &'static str;
    /// The same for its const generics.
    const NUMBERS: &'static [u64] = &[];
    /// For an output, what a launch should have one of for each of its parts.
    const OWNER: Option<Owner> = None;
}

/// Who writes each part of an output. A launch can take its shape from that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Owner {
    /// A thread has so many elements of a slice, or one cell of an array.
    Thread(usize),
    /// A warp has an element of a slice, or a row.
    Warp,
    /// Likewise a block.
    Block,
    /// A block has a tile.
    Tile {
        /// Its width, height and depth, in cells.
        size: [usize; 3],
        /// How many threads can share it, along x and y.
        pieces: [usize; 2],
    },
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
    /// The width and the height, each at most [`LONGEST_SIDE`]. The host passes
    /// `buffer.rows(width)`.
    Rows = 2,
    /// The same, and then the depth.
    Layers = 3,
    /// The width, the height, and the distance between two rows in elements, likewise. The host passes `buffer.shaped(…)`.
    StridedRows = 3,
    /// The same, and then the depth and the distance between two layers.
    StridedLayers = 5,
});

macro_rules! parameters {
    ($($(for [$($generics:tt)*])? type $ty:ty: $access:ident $extent:ident $(, $name:ident: $kind:ty = $value:expr)*;)*) => {$(
        // SAFETY: each is a reference or a pointer, or `repr(C)` with these fields, or transparent over such a type.
        unsafe impl<'a, T, $($($generics)*)?> Parameter<'a> for $ty {
            type Element = T;
            type Access = $access;
            type Extent = $extent;
            const NAME: &'static str = stringify!($ty);
            $(const $name: $kind = $value;)*
        }
    )*};
}

type Numbers = &'static [u64];

parameters! {
    type &'a T: Reads Single;
    type &'a mut T: Exclusive Single;
    type &'a [T]: Reads Slice;
    type *const T: Reads Unchecked;
    type *mut T: Writes Unchecked;
    type *const [T]: Reads Slice;
    type *mut [T]: Writes Slice;
    type Input2d<'a, T>: Reads StridedRows;
    type Input3d<'a, T>: Reads StridedLayers;
    type Scatter<'a, T>: Writes Slice;
    type Output<'a, T>: Writes Slice, OWNER: Option<Owner> = Some(Owner::Thread(1));
    type Output2d<'a, T>: Writes Rows, OWNER: Option<Owner> = Some(Owner::Thread(1));
    type Output3d<'a, T>: Writes Layers, OWNER: Option<Owner> = Some(Owner::Thread(1));
    for [const N: usize] type OutputChunks<'a, T, N>: Writes Slice,
        OWNER: Option<Owner> = Some(Owner::Thread(N)),
        NUMBERS: Numbers = &[N as u64];
    for [G: Team] type TeamRows<'a, T, G>: Writes Rows,
        OWNER: Option<Owner> = Some(G::OWNER),
        NUMBERS: Numbers = &[matches!(G::OWNER, Owner::Warp) as u64];
    for [G: Team] type TeamValues<'a, T, G>: Writes Slice,
        OWNER: Option<Owner> = Some(G::OWNER),
        NUMBERS: Numbers = &[matches!(G::OWNER, Owner::Warp) as u64];
    for [const W: usize, const H: usize, const PW: usize, const PH: usize]
    type OutputTiles<'a, T, W, H, PW, PH>: Writes Rows,
        OWNER: Option<Owner> = Some(Owner::Tile { size: [W, H, 1], pieces: [W / PW, H / PH] }),
        NUMBERS: Numbers = &[W as u64, H as u64, PW as u64, PH as u64];
    for [const W: usize, const H: usize, const D: usize, const PW: usize, const PH: usize]
    type OutputTiles3d<'a, T, W, H, D, PW, PH>: Writes Layers,
        OWNER: Option<Owner> = Some(Owner::Tile { size: [W, H, D], pieces: [W / PW, H / PH] }),
        NUMBERS: Numbers = &[W as u64, H as u64, D as u64, PW as u64, PH as u64];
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
