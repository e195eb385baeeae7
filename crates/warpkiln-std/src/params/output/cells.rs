//! Arrays of two or three dimensions, with a cell for each thread.

use super::{element, expect_covered, is_usually, lattice::Lattice};
use crate::{position::in_grid, ptx::usually, thread};
use core::{hint::assert_unchecked, marker::PhantomData};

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
    pub(super) start: *mut T,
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

    /// This thread's element, with its `(x, y)`. Panics unless the launch is as wide and as high as the picture.
    #[inline(always)]
    #[track_caller]
    pub fn own(&mut self) -> Option<((usize, usize), &mut T)> {
        let [across, down, _] = threads();
        expect_covered((across >= self.width()) & (down >= self.height()));
        self.iter_mut().next()
    }

    /// This thread's elements, each with its `(x, y)`.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> Cells<'_, T> {
        self.reborrow().into_iter()
    }

    #[inline(always)]
    pub(super) fn reborrow(&mut self) -> Output2d<'_, T> {
        Output2d { ..*self }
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
        if is_usually(covers) {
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

/// An [`Output2d`] with a third axis: layer after layer, each row after row. A thread owns the element at its
/// [`thread::index_3d`], and again wherever the launch repeats. The host passes a pointer, the width, the height and
/// the depth.
///
/// ```
/// # use cuda_std::all::*;
/// #[kernel]
/// pub fn flip(input: Input3d<f32>, out: Output3d<f32>) {
///     for ((x, y, z), out) in out {
///         *out = input[[input.depth() - 1 - z, y, x]];
///     }
/// }
/// ```
#[repr(C)]
pub struct Output3d<'a, T> {
    pub(super) start: *mut T,
    sides: [usize; 3],
    buffer: PhantomData<&'a mut [T]>,
}

impl<'a, T> Output3d<'a, T> {
    /// The number of elements in a row.
    #[inline(always)]
    pub fn width(&self) -> usize {
        side(self.sides[0]) as usize
    }

    /// The number of rows in a layer.
    #[inline(always)]
    pub fn height(&self) -> usize {
        side(self.sides[1]) as usize
    }

    /// The number of layers.
    #[inline(always)]
    pub fn depth(&self) -> usize {
        side(self.sides[2]) as usize
    }

    /// This thread's element, with its `(x, y, z)`. Panics unless the launch has a thread for each.
    #[inline(always)]
    #[track_caller]
    pub fn own(&mut self) -> Option<((usize, usize, usize), &mut T)> {
        let cells = self.iter_mut();
        expect_covered(cells.positions.covers());
        { cells }.next()
    }

    /// This thread's elements, each with its `(x, y, z)`.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> Cells3d<'_, T> {
        Output3d { ..*self }.into_iter()
    }
}

impl<'a, T> IntoIterator for Output3d<'a, T> {
    type Item = ((usize, usize, usize), &'a mut T);
    type IntoIter = Cells3d<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> Cells3d<'a, T> {
        let first = [
            usually(first_x() as u64, in_grid::low_x().into(), in_grid::is_narrow()) as usize,
            (thread::block_idx_y() * thread::block_dim_y() + thread::thread_idx_y()) as usize,
            (thread::block_idx_z() * thread::block_dim_z() + thread::thread_idx_z()) as usize,
        ];
        let end = [self.width(), self.height(), self.depth()];
        Cells3d { positions: Lattice::new(first, threads(), end).usually_once(), output: self }
    }
}

/// A thread's elements of an [`Output3d`].
pub struct Cells3d<'a, T> {
    output: Output3d<'a, T>,
    positions: Lattice<3>,
}

impl<'a, T> Iterator for Cells3d<'a, T> {
    type Item = ((usize, usize, usize), &'a mut T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let [x, y, z] = self.positions.next()?;
        let index = (z * self.output.height() + y) * self.output.width() + x;
        // SAFETY: the position is in bounds, is this thread's alone, and comes up once.
        Some(((x, y, z), unsafe { &mut *element(self.output.start, index) }))
    }
}

/// How many the launch has along each axis.
#[inline(always)]
fn threads() -> [usize; 3] {
    [
        in_grid::width() as usize,
        (thread::grid_dim_y() * thread::block_dim_y()) as usize,
        (thread::grid_dim_z() * thread::block_dim_z()) as usize,
    ]
}

/// The most that an array's width, height or depth may be. Positions then take 32 bits, as in CUDA C++.
pub const LONGEST_SIDE: usize = i32::MAX as usize;

#[inline(always)]
pub(crate) fn side(length: usize) -> u32 {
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

/// [`thread::index_1d`] wraps at 2³², which would give two threads one element.
#[inline(always)]
fn first_x() -> usize {
    thread::block_idx_x() as usize * thread::block_dim_x() as usize
        + thread::thread_idx_x() as usize
}
