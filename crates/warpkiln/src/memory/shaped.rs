//! Views with two or three axes. A shape goes from the slowest axis to the fastest, as in `[height, width]`.

use super::view::{View, ViewMut, within};
use crate::error::{Result, require};
use cuda_std::{DeviceData, bytemuck::Pod, output::LONGEST_SIDE};
use std::ops::Range;

/// An array for a kernel's `Input2d` or `Input3d`.
#[derive(Clone, Copy)]
pub struct Shaped<'a, T, const N: usize> {
    pub(crate) values: View<'a, T>,
    /// The shape that the values must fill. None if they were given with strides.
    whole: Option<[usize; N]>,
    /// In elements, as is the next.
    strides: [usize; N],
    first: usize,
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
        let strides = std::array::from_fn(|axis| {
            shape[axis + 1..].iter().fold(1, |count: usize, &side| count.saturating_mul(side))
        });
        Shaped { whole: Some(shape), ..self.strided(shape, strides) }
    }

    /// Likewise with each axis's stride, in elements. The last must be 1, and the array must lie within the view.
    pub fn strided<const N: usize>(
        self,
        shape: [usize; N],
        strides: [usize; N],
    ) -> Shaped<'a, T, N> {
        Shaped { values: self, whole: None, strides, first: 0, sides: shape }
    }
}

impl<'a, T: DeviceData> ViewMut<'a, T> {
    /// Its values as an array, which they must fill.
    pub fn shaped<const N: usize>(self, shape: [usize; N]) -> ShapedMut<'a, T, N> {
        ShapedMut(self.0.shaped(shape))
    }
}

impl<'a, T: DeviceData, const N: usize> ShapedMut<'a, T, N> {
    /// Its sides, from the slowest axis.
    pub fn shape(&self) -> [usize; N] {
        self.0.sides
    }

    /// As [`Shaped::can_cast`].
    pub fn can_cast<U: DeviceData + Pod>(&self) -> bool
    where
        T: Pod,
    {
        self.0.can_cast::<U>()
    }

    /// As [`Shaped::cast`].
    pub fn cast<U: DeviceData + Pod>(self) -> Result<ShapedMut<'a, U, N>>
    where
        T: Pod,
    {
        self.0.cast().map(ShapedMut)
    }
}

impl<'a, T: DeviceData, const N: usize> Shaped<'a, T, N> {
    /// Its sides, from the slowest axis.
    pub fn shape(&self) -> [usize; N] {
        self.sides
    }

    /// Whether each row is whole, aligned values of `U`.
    pub fn can_cast<U: DeviceData + Pod>(&self) -> bool
    where
        T: Pod,
    {
        let start =
            self.values.address.wrapping_add(self.first.wrapping_mul(size_of::<T>()) as u64);
        let is_whole =
            |count: &usize| count.wrapping_mul(size_of::<T>()).is_multiple_of(size_of::<U>());
        start.is_multiple_of(align_of::<U>() as u64)
            && self.strides[..N - 1].iter().chain(self.sides.last()).all(is_whole)
    }

    /// The same rows as values of another plain type, such as `Wide<[T; 4]>`.
    pub fn cast<U: DeviceData + Pod>(self) -> Result<Shaped<'a, U, N>>
    where
        T: Pod,
    {
        let (_, mut strides) = self.layout()?;
        require!(
            self.can_cast::<U>(),
            "the rows of an array of {:?} are not whole, aligned values of `{}`\nhelp: ask `can_cast` first",
            self.sides,
            std::any::type_name::<U>()
        );
        let (mut sides, scale) =
            (self.sides, |count: usize| count * size_of::<T>() / size_of::<U>());
        let span = self.span().unwrap_or(0);
        let values = self.values.view(if span == 0 { 0..0 } else { self.first..self.first + span });
        (sides[N - 1], strides) = (scale(sides[N - 1]), strides.map(scale));
        strides[N - 1] = 1;
        Ok(values.cast()?.strided(sides, strides))
    }

    /// How many elements lie from its first to its last.
    fn span(&self) -> Option<usize> {
        match self.sides.contains(&0) {
            true => Some(0),
            false => {
                self.sides.iter().zip(self.strides).try_fold(1, |span: usize, (side, stride)| {
                    span.checked_add((side - 1).checked_mul(stride)?)
                })
            }
        }
    }

    /// A part of it, with a range for each axis. Panics as slicing does.
    #[track_caller]
    pub fn window(mut self, ranges: [Range<usize>; N]) -> Self {
        for (axis, range) in ranges.into_iter().enumerate() {
            let range = within(self.sides[axis], range);
            self.first = self.first.saturating_add(range.start.saturating_mul(self.strides[axis]));
            self.sides[axis] = range.len();
        }
        self
    }

    /// The address of its first element, and each axis's stride in elements.
    pub(crate) fn layout(&self) -> Result<(u64, [usize; N])> {
        let (&Self { whole, strides, first, sides, .. }, length) = (self, self.values.length);
        let shape = whole.unwrap_or(sides);
        require!(
            whole.is_none_or(|whole| whole
                .iter()
                .try_fold(1, |count: usize, &side| count.checked_mul(side))
                == Some(length)),
            "an array of {shape:?} is not the buffer's {length} values\nhelp: correct the shape"
        );
        require!(
            shape.iter().chain(strides.iter().rev().nth(1)).all(|&side| side <= LONGEST_SIDE),
            "an array of {shape:?} has a side of more than {LONGEST_SIDE}\nhelp: launch on parts of it, or take a slice or an `Output`"
        );
        // An empty window could start past the buffer's end, and so could its rows.
        if sides.contains(&0) {
            return Ok((self.values.address, [0; N]));
        }
        require!(
            strides[N - 1] == 1
                && self
                    .span()
                    .and_then(|span| span.checked_add(first))
                    .is_some_and(|end| end <= length),
            "an array of {sides:?} with the strides {strides:?} does not have its rows within {length} values\nhelp: the last stride must be 1"
        );
        Ok((self.values.address + (first * size_of::<T>()) as u64, strides))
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
