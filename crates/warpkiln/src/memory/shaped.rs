//! Views with two or three axes. A shape goes from the slowest axis to the fastest, as in `[height, width]`.

use super::view::{View, ViewMut, within};
use crate::error::{Result, require};
use cuda_std::{DeviceData, output::LONGEST_SIDE};
use std::ops::Range;

/// An array for a kernel's `Input2d` or `Input3d`.
#[derive(Clone, Copy)]
pub struct Shaped<'a, T, const N: usize> {
    pub(crate) values: View<'a, T>,
    whole: [usize; N],
    first: [usize; N],
    pub(crate) sides: [usize; N],
}

/// An array for a kernel's output of two or three dimensions.
pub struct ShapedMut<'a, T, const N: usize>(pub(crate) Shaped<'a, T, N>);

/// A [`Buffer`](crate::Buffer) as rows, for a kernel's `Output2d`.
pub struct Rows<'a, T> {
    pub(crate) cells: ViewMut<'a, T>,
    pub(crate) width: usize,
}

impl<'a, T: DeviceData> View<'a, T> {
    /// Its values as an array, which they must fill.
    pub fn shaped<const N: usize>(self, shape: [usize; N]) -> Shaped<'a, T, N> {
        Shaped { values: self, whole: shape, first: [0; N], sides: shape }
    }
}

impl<'a, T: DeviceData> ViewMut<'a, T> {
    /// Its values as an array, which they must fill.
    pub fn shaped<const N: usize>(self, shape: [usize; N]) -> ShapedMut<'a, T, N> {
        ShapedMut(self.0.shaped(shape))
    }
}

impl<T: DeviceData, const N: usize> Shaped<'_, T, N> {
    /// A part of it, with a range for each axis. Panics as slicing does.
    #[track_caller]
    pub fn window(mut self, ranges: [Range<usize>; N]) -> Self {
        for (axis, range) in ranges.into_iter().enumerate() {
            let range = within(self.sides[axis], range);
            (self.first[axis], self.sides[axis]) = (self.first[axis] + range.start, range.len());
        }
        self
    }

    /// The address of its first element, and each axis's stride in elements.
    pub(crate) fn layout(&self) -> Result<(u64, [usize; N])> {
        let (Self { whole, first, sides, .. }, length) = (self, self.values.length);
        require!(
            whole.iter().try_fold(1, |count: usize, &side| count.checked_mul(side)) == Some(length),
            "an array of {whole:?} is not the buffer's {length} values\nhelp: correct the shape"
        );
        require!(
            whole.iter().all(|&side| side <= LONGEST_SIDE),
            "an array of {whole:?} has a side of more than {LONGEST_SIDE}\nhelp: launch on parts of it, or take a slice or an `Output`"
        );
        // An empty window could start past the buffer's end, and so could its rows.
        if sides.contains(&0) {
            return Ok((self.values.address, [0; N]));
        }
        let strides: [usize; N] = std::array::from_fn(|axis| whole[axis + 1..].iter().product());
        let offset: usize = first.iter().zip(strides).map(|(first, stride)| first * stride).sum();
        Ok((self.values.address + (offset * size_of::<T>()) as u64, strides))
    }
}

impl<'a, T: DeviceData> Rows<'a, T> {
    pub(crate) fn shaped(self) -> Result<ShapedMut<'a, T, 2>> {
        let (length, width) = (self.cells.len(), self.width);
        require!(
            length.is_multiple_of(width),
            "a buffer of {length} values is not whole rows of {width}\nhelp: correct the width"
        );
        Ok(self.cells.shaped([length.checked_div(width).unwrap_or(0), width]))
    }
}
