//! Kernel parameters that share a buffer out, so that each thread may write its own part.
//!
//! | Owner | Types |
//! |---|---|
//! | A thread | [`Output`], [`OutputChunks`], [`Output2d`], [`Output3d`] |
//! | A block | [`BlockRows`], [`BlockValues`], [`OutputTiles`], [`OutputTiles3d`] |
//! | A warp | [`WarpRows`], [`WarpValues`] |
//! | Nobody | [`Scatter`] |
//!
//! The type decides who owns what, and every thread gets the same type and the same sizes. So no two
//! threads own one element, whatever the launch's shape and whatever each thread does. And every element
//! has an owner: in a launch that is too small, each owner has several parts, which a `for` loop goes through.
//!
//! These types are not `Send`, and what they lend borrows from them.

mod cells;
mod lattice;
mod scatter;
mod teams;
mod tiles;

pub use cells::{Cells, Cells3d, LONGEST_SIDE, Output2d, Output3d};
pub use scatter::{Scatter, Slot};
pub use teams::{
    BlockRows, BlockValues, PerBlock, PerWarp, Row, RowElements, RowsIter, Team, TeamRows,
    TeamValues, ValuesIter, WarpRows, WarpValues,
};
pub use tiles::{OutputTiles, OutputTiles3d, Tile, Tile3d, TileCells, TileCells3d, Tiles, Tiles3d};

pub(crate) use cells::side;

use crate::{grid, position::in_grid, ptx::usually};
use core::{hint::assert_unchecked, marker::PhantomData, ops, slice};

/// A buffer in which a thread owns the element at its [rank](grid::thread_rank), and from there each
/// [`grid::size`]th. The host passes a pointer and a length, as for a slice.
///
/// ```
/// # use cuda_std::prelude::*;
/// #[kernel]
/// pub fn saxpy(a: f32, x: &[f32], y: Output<f32>) {
///     for (i, y) in y {
///         *y += a * x[i];
///     }
/// }
/// ```
#[repr(C)]
pub struct Output<'a, T> {
    start: *mut T,
    length: usize,
    buffer: PhantomData<&'a mut [T]>,
}

impl<'a, T> Output<'a, T> {
    /// For a buffer that came as a raw pointer.
    ///
    /// # Safety
    /// There are `length` valid values at `start`. During `'a`, nothing else uses those that this
    /// thread owns.
    #[inline(always)]
    pub unsafe fn from_raw_parts(start: *mut T, length: usize) -> Self {
        Self { start, length, buffer: PhantomData }
    }

    /// The length of the whole buffer.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.length
    }

    /// Whether the whole buffer is empty.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// This thread's element, with its index. Panics unless the launch has a thread for each.
    #[inline(always)]
    #[track_caller]
    pub fn own(&mut self) -> Option<(usize, &mut T)> {
        expect_covered(grid::size() >= self.length as u64);
        self.iter_mut().next()
    }

    /// This thread's elements, each with its index.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> Elements<'_, T> {
        Output { ..*self }.into_iter()
    }
}

impl<'a, T> IntoIterator for Output<'a, T> {
    type Item = (usize, &'a mut T);
    type IntoIter = Elements<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> Elements<'a, T> {
        Elements { indices: in_grid::share(self.length), output: self }
    }
}

/// A thread's elements of an [`Output`].
pub struct Elements<'a, T> {
    output: Output<'a, T>,
    indices: grid::Stride,
}

impl<'a, T> Iterator for Elements<'a, T> {
    type Item = (usize, &'a mut T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let index = self.indices.next()?;
        // SAFETY: the index is in bounds, is this thread's alone, and comes up once.
        Some((index, unsafe { &mut *element(self.output.start, index) }))
    }
}

/// A buffer in chunks of `N` elements, which the threads own as they would an [`Output`]'s elements.
/// The last chunk may be shorter. The host passes a pointer and the number of elements.
///
/// Where the length is always a multiple of `N`, `Output<[T; N]>` does the same with arrays.
#[repr(transparent)]
pub struct OutputChunks<'a, T, const N: usize>(Output<'a, T>);

impl<'a, T, const N: usize> OutputChunks<'a, T, N> {
    /// For a buffer that came as a raw pointer.
    ///
    /// # Safety
    /// As for [`Output::from_raw_parts`].
    #[inline(always)]
    pub unsafe fn from_raw_parts(start: *mut T, length: usize) -> Self {
        Self(Output { start, length, buffer: PhantomData })
    }

    /// The number of elements in the whole buffer.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.0.length
    }

    /// Whether the whole buffer is empty.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// This thread's chunk, with the index of its first element. Panics unless the launch has a thread for each.
    #[inline(always)]
    #[track_caller]
    pub fn own(&mut self) -> Option<(usize, &mut [T])> {
        expect_covered(grid::size() >= self.len().div_ceil(N) as u64);
        self.iter_mut().next()
    }

    /// This thread's chunks, each with the index of its first element.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> Chunks<'_, T, N> {
        OutputChunks(Output { ..self.0 }).into_iter()
    }
}

impl<'a, T, const N: usize> IntoIterator for OutputChunks<'a, T, N> {
    type Item = (usize, &'a mut [T]);
    type IntoIter = Chunks<'a, T, N>;

    #[inline(always)]
    fn into_iter(self) -> Chunks<'a, T, N> {
        const { assert!(N > 0, "a chunk needs at least one element") };
        Chunks { numbers: in_grid::share(self.len().div_ceil(N)), output: self.0 }
    }
}

/// A thread's chunks of an [`OutputChunks`].
pub struct Chunks<'a, T, const N: usize> {
    output: Output<'a, T>,
    numbers: grid::Stride,
}

impl<'a, T, const N: usize> Iterator for Chunks<'a, T, N> {
    type Item = (usize, &'a mut [T]);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let first = self.numbers.next()? * N;
        let length = N.min(self.output.length - first);
        // SAFETY: the chunk is in bounds, is this thread's alone, and comes up once.
        Some((first, unsafe {
            slice::from_raw_parts_mut(element(self.output.start, first), length)
        }))
    }
}

/// # Safety
/// The buffer at `start` has an element at `index`.
#[inline(always)]
unsafe fn element<T>(start: *mut T, index: usize) -> *mut T {
    // SAFETY: as the caller promises. Unless it is told, the optimiser tests each item for being `None`.
    unsafe {
        assert_unchecked(!start.add(index).is_null());
        start.add(index)
    }
}

/// The same condition, which a kernel's fast path takes for granted.
#[inline(always)]
fn is_usually(holds: bool) -> bool {
    usually(holds.into(), 1, holds) != 0
}

#[inline(always)]
#[track_caller]
fn expect_covered(covers: bool) {
    assert!(
        is_usually(covers),
        "this launch is smaller than the output, so `own` would leave a part unwritten; enlarge the launch, or loop over the output with `for`"
    );
}

/// Nothing implements it. It is there for rustc's message.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "an `Output` cannot be indexed, since each element belongs to one thread",
    note = "loop over this thread's elements with `for (i, out) in out`",
    note = "to write at computed indices, take a `Scatter<T>` and call `set(index, value)`"
)]
pub trait NoIndex {
    fn never(self) -> !;
}

impl<T, I: NoIndex> ops::Index<I> for Output<'_, T> {
    type Output = T;

    fn index(&self, index: I) -> &T {
        index.never()
    }
}

impl<T, I: NoIndex> ops::IndexMut<I> for Output<'_, T> {
    fn index_mut(&mut self, index: I) -> &mut T {
        index.never()
    }
}
