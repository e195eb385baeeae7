//! Kernel parameters that share a buffer out among the threads, so that each may write its own part.
//!
//! The type decides who owns what, and every thread gets the same type and the same sizes. So no two
//! threads own one element, whatever the launch's shape and whatever each thread does. And every element
//! has an owner: a launch with fewer threads than elements gives each thread several.
//!
//! These types are neither `Copy` nor `Send`, and what they lend borrows from them.

use crate::{grid, position::in_grid, ptx::usually, thread};
use core::{hint::assert_unchecked, marker::PhantomData, slice};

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

    /// This thread's first element, with its index. For a launch that has a thread for each.
    #[inline(always)]
    pub fn own(&mut self) -> Option<(usize, &mut T)> {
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

    /// This thread's first chunk, with the index of its first element.
    #[inline(always)]
    pub fn own(&mut self) -> Option<(usize, &mut [T])> {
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

/// A picture or matrix, stored row after row. A thread owns the element at its
/// [`thread::index_2d`], and again wherever the launch repeats when laid over the picture like tiles.
/// Threads with a z other than 0 own nothing. The host passes a pointer, the width and the height,
/// each at most [`LONGEST_SIDE`].
///
/// ```
/// # use cuda_std::prelude::*;
/// #[kernel]
/// pub fn transpose(input: &[f32], out: Output2d<f32>) {
///     let height = out.height();
///     for ((x, y), out) in out {
///         *out = input[x * height + y];
///     }
/// }
/// ```
#[repr(C)]
pub struct Output2d<'a, T> {
    start: *mut T,
    width: usize,
    height: usize,
    buffer: PhantomData<&'a mut [T]>,
}

impl<'a, T> Output2d<'a, T> {
    /// For a buffer that came as a raw pointer.
    ///
    /// # Safety
    /// There are `width * height` valid values at `start`, and neither side is over [`LONGEST_SIDE`].
    /// During `'a`, nothing else uses those that this thread owns.
    #[inline(always)]
    pub unsafe fn from_raw_parts(start: *mut T, width: usize, height: usize) -> Self {
        Self { start, width, height, buffer: PhantomData }
    }

    /// The number of elements in a row.
    #[inline(always)]
    pub fn width(&self) -> usize {
        side(self.width) as usize
    }

    /// The number of rows.
    #[inline(always)]
    pub fn height(&self) -> usize {
        side(self.height) as usize
    }

    /// This thread's first element, with its `(x, y)`. For a launch that has a thread for each.
    #[inline(always)]
    pub fn own(&mut self) -> Option<((usize, usize), &mut T)> {
        self.iter_mut().next()
    }

    /// This thread's elements, each with its `(x, y)`.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> Cells<'_, T> {
        Output2d { ..*self }.into_iter()
    }
}

impl<'a, T> IntoIterator for Output2d<'a, T> {
    type Item = ((usize, usize), &'a mut T);
    type IntoIter = Cells<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> Cells<'a, T> {
        Cells { last: (0, 0), has_started: false, output: self }
    }
}

/// A thread's elements of an [`Output2d`].
pub struct Cells<'a, T> {
    output: Output2d<'a, T>,
    last: (u32, u32),
    /// For this the optimiser gives the first iteration, often the only one, a copy with no set-up for more.
    has_started: bool,
}

impl<T> Cells<'_, T> {
    #[inline(always)]
    fn first(&self) -> Option<(u32, u32)> {
        let y = thread::block_idx_y() * thread::block_dim_y() + thread::thread_idx_y();
        let is_usual = (thread::grid_dim_z() | thread::block_dim_z() == 1) & in_grid::is_narrow();
        let x = usually(first_x() as u64, in_grid::low_x().into(), is_usual);
        let z = usually((thread::block_idx_z() | thread::thread_idx_z()).into(), 0, is_usual);
        let is_inside = (x < self.output.width() as u64) & (y < side(self.output.height));
        (is_inside & (z == 0)).then_some((in_grid::low_x(), y))
    }

    #[inline(always)]
    fn following(&self) -> Option<(u32, u32)> {
        // The usual launch has a thread for each cell. A product that wraps only seems smaller than it is.
        let (across, down) =
            (in_grid::width() as u32, thread::grid_dim_y() * thread::block_dim_y());
        let covers = (across >= side(self.output.width)) & (down >= side(self.output.height));
        if usually(covers.into(), 1, covers) != 0 {
            return None;
        }
        let (x, y) = self.last;
        let (right, below) = (x as usize + in_grid::width() as usize, y + down);
        let stays_in_row = right < self.output.width();
        let position = if stays_in_row { (right as u32, y) } else { (in_grid::low_x(), below) };
        (stays_in_row | (below < side(self.output.height))).then_some(position)
    }
}

impl<'a, T> Iterator for Cells<'a, T> {
    type Item = ((usize, usize), &'a mut T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.last = if self.has_started { self.following()? } else { self.first()? };
        self.has_started = true;
        // SAFETY: the position is in bounds.
        unsafe {
            assert_unchecked(self.last.0 < side(self.output.width));
            assert_unchecked(self.last.1 < side(self.output.height));
        }
        let (x, y) = (self.last.0 as usize, self.last.1 as usize);
        // SAFETY: the position is in bounds, is this thread's alone, and comes up once.
        Some(((x, y), unsafe { &mut *element(self.output.start, y * self.output.width() + x) }))
    }
}

/// The most that an [`Output2d`]'s width or height may be. Positions then take 32 bits, as in CUDA C++.
pub const LONGEST_SIDE: usize = i32::MAX as usize;

#[inline(always)]
fn side(length: usize) -> u32 {
    debug_assert!(
        length <= LONGEST_SIDE,
        "an `Output2d`'s width and height must be below 2^31; use an `Output`"
    );
    // The optimiser would turn a cast and a mask back into arithmetic on 64 bits.
    let low = on_gpu!({
        let low: u32;
        pure!("cvt.u32.u64 {}, {};", out(reg32) low, in(reg64) length);
        low
    }, else length as u32);
    low & LONGEST_SIDE as u32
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

/// [`thread::index_1d`] wraps at 2³², which would give two threads one element.
#[inline(always)]
fn first_x() -> usize {
    thread::block_idx_x() as usize * thread::block_dim_x() as usize
        + thread::thread_idx_x() as usize
}
