//! Arrays of two or three dimensions that a kernel reads. They know their shape, and may be windows of larger arrays.
//!
//! Indices go from the slowest axis to the fastest, as in `a[[y, x]]`, and each is checked against its own side. A
//! row's elements are adjacent, and the other axes have strides.

use crate::output::side;
use core::{marker::PhantomData, ops::Index, slice};

/// A picture or matrix to read. The host passes a pointer, the width, the height and the stride of a row.
///
/// ```
/// # use cuda_std::all::*;
/// #[kernel]
/// pub fn transpose(input: Input2d<f32>, out: Output2d<f32>) {
///     for ((x, y), out) in out {
///         *out = input[[x, y]];
///     }
/// }
/// ```
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Input2d<'a, T> {
    start: *const T,
    width: usize,
    height: usize,
    row_stride: usize,
    buffer: PhantomData<&'a [T]>,
}

impl<'a, T: Copy> Input2d<'a, T> {
    /// The number of elements in a row.
    #[inline(always)]
    pub fn width(self) -> usize {
        side(self.width) as usize
    }

    /// The number of rows.
    #[inline(always)]
    pub fn height(self) -> usize {
        side(self.height) as usize
    }

    /// One row. Panics if there is no such row.
    #[inline(always)]
    #[track_caller]
    pub fn row(self, y: usize) -> &'a [T] {
        check_index(y, self.height());
        // SAFETY: the row lies in the buffer, which nothing writes during the launch.
        unsafe {
            let start = read_only(self.start).add(y * side(self.row_stride) as usize);
            // Unless it is told, the optimiser tests what `get` returns for being `None`.
            core::hint::assert_unchecked(!start.is_null());
            slice::from_raw_parts(start, self.width())
        }
    }

    /// The element at `[y, x]`, if there is one.
    #[inline(always)]
    pub fn get(self, [y, x]: [usize; 2]) -> Option<&'a T> {
        ((y < self.height()) & (x < self.width())).then(|| &self.row(y)[x])
    }
}

impl<T: Copy> Index<[usize; 2]> for Input2d<'_, T> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, [y, x]: [usize; 2]) -> &T {
        &self.row(y)[x]
    }
}

/// Layers of rows to read. The host passes what it does for an [`Input2d`], the depth and the stride of a layer.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Input3d<'a, T> {
    first: Input2d<'a, T>,
    depth: usize,
    layer_stride: usize,
}

impl<'a, T: Copy> Input3d<'a, T> {
    /// The number of elements in a row.
    #[inline(always)]
    pub fn width(self) -> usize {
        self.first.width()
    }

    /// The number of rows in a layer.
    #[inline(always)]
    pub fn height(self) -> usize {
        self.first.height()
    }

    /// The number of layers.
    #[inline(always)]
    pub fn depth(self) -> usize {
        side(self.depth) as usize
    }

    /// One layer. Panics if there is no such layer.
    #[inline(always)]
    #[track_caller]
    pub fn layer(self, z: usize) -> Input2d<'a, T> {
        check_index(z, self.depth());
        // SAFETY: the layer lies in the buffer.
        Input2d { start: unsafe { self.first.start.add(z * self.layer_stride) }, ..self.first }
    }

    /// The element at `[z, y, x]`, if there is one.
    #[inline(always)]
    pub fn get(self, [z, y, x]: [usize; 3]) -> Option<&'a T> {
        if z < self.depth() { self.layer(z).get([y, x]) } else { None }
    }
}

impl<T: Copy> Index<[usize; 3]> for Input3d<'_, T> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, [z, y, x]: [usize; 3]) -> &T {
        &self.layer(z).row(y)[x]
    }
}

/// Indexing a slice gives the usual message, from code that all checks share.
#[inline(always)]
#[track_caller]
pub(crate) fn check_index(index: usize, length: usize) {
    const UNITS: &[()] = &[(); usize::MAX];
    UNITS[..length][index]
}

/// Has loads through the result use the read-only cache.
///
/// # Safety
/// Nothing writes the buffer during the launch.
#[inline(always)]
unsafe fn read_only<T>(pointer: *const T) -> *const T {
    on_gpu!({
        unsafe extern "C" {
            #[link_name = warpkiln_abi::symbol!(READ_ONLY)]
            safe fn mark(pointer: *const u8) -> *const u8;
        }
        mark(pointer.cast()).cast()
    }, else pointer)
}
