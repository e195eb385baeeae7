//! Outputs whose parts belong to whole blocks or warps. All of a team's threads go through the same parts, so the
//! loop may hold a barrier or a collective call.

use super::{Output2d, Scatter, Slot, element, expect_covered};
use crate::{DeviceData, block, grid, grid::Stride, lanes, parameter::Owner, warp};
use core::marker::PhantomData;

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::PerBlock {}
    impl Sealed for super::PerWarp {}
}

/// Threads that own a part together: [`PerBlock`] or [`PerWarp`].
pub trait Team: sealed::Sealed + 'static {
    #[doc(hidden)]
    const OWNER: Owner;

    /// This team's number in the launch, and how many there are.
    #[doc(hidden)]
    fn place() -> (usize, usize);

    /// This thread's share of `0..length` within its team.
    #[doc(hidden)]
    fn stride(length: usize) -> Stride;
}

/// Each block is a [`Team`].
pub enum PerBlock {}

impl Team for PerBlock {
    const OWNER: Owner = Owner::Block;

    #[inline(always)]
    fn place() -> (usize, usize) {
        (grid::block_rank() as usize, grid::block_count() as usize)
    }

    #[inline(always)]
    fn stride(length: usize) -> Stride {
        block::stride(length)
    }
}

/// Each warp is a [`Team`].
pub enum PerWarp {}

impl Team for PerWarp {
    const OWNER: Owner = Owner::Warp;

    #[inline(always)]
    fn place() -> (usize, usize) {
        // No output has so many parts, and the products cannot wrap.
        const MOST_BLOCKS: usize = 1 << 52;
        let ((block, blocks), warps) = (PerBlock::place(), lanes::warp_count() as usize);
        (block.min(MOST_BLOCKS) * warps + warp::rank() as usize, blocks.min(MOST_BLOCKS) * warps)
    }

    #[inline(always)]
    fn stride(length: usize) -> Stride {
        warp::stride(length)
    }
}

#[inline(always)]
fn parts<G: Team>(count: usize) -> Stride {
    let (own, teams) = G::place();
    Stride::new(own, teams, count).usually_once(teams >= count)
}

/// A matrix with a row for each block. The host passes what it does for an [`Output2d`].
///
/// ```
/// # use cuda_std::all::*;
/// #[kernel]
/// pub fn normalise(input: Input2d<f32>, out: BlockRows<f32>) {
///     for (y, row) in out {
///         let input = input.row(y);
///         let own: f32 = block::stride(input.len()).map(|x| input[x]).sum();
///         let total = block::reduce(own, |a, b| a + b);
///         for (x, out) in row {
///             *out = input[x] / total;
///         }
///     }
/// }
/// ```
pub type BlockRows<'a, T> = TeamRows<'a, T, PerBlock>;

/// Like [`BlockRows`], with a row for each warp. That suits short rows.
pub type WarpRows<'a, T> = TeamRows<'a, T, PerWarp>;

/// [`BlockRows`] or [`WarpRows`].
#[repr(transparent)]
pub struct TeamRows<'a, T, G: Team>(Output2d<'a, T>, PhantomData<G>);

impl<T, G: Team> TeamRows<'_, T, G> {
    /// The number of elements in a row.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.0.width()
    }

    /// The number of rows.
    #[inline(always)]
    pub fn height(&self) -> usize {
        self.0.height()
    }

    /// This team's row, with its number. Panics unless the launch has a team for each.
    #[inline(always)]
    #[track_caller]
    pub fn own(&mut self) -> Option<(usize, Row<'_, T, G>)> {
        expect_covered(G::place().1 >= self.height());
        self.iter_mut().next()
    }

    /// This team's rows, each with its number.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> RowsIter<'_, T, G> {
        TeamRows(self.0.reborrow(), PhantomData).into_iter()
    }
}

impl<'a, T, G: Team> IntoIterator for TeamRows<'a, T, G> {
    type Item = (usize, Row<'a, T, G>);
    type IntoIter = RowsIter<'a, T, G>;

    #[inline(always)]
    fn into_iter(self) -> RowsIter<'a, T, G> {
        RowsIter { numbers: parts::<G>(self.height()), rows: self }
    }
}

/// A team's rows.
pub struct RowsIter<'a, T, G: Team> {
    rows: TeamRows<'a, T, G>,
    numbers: Stride,
}

impl<'a, T, G: Team> Iterator for RowsIter<'a, T, G> {
    type Item = (usize, Row<'a, T, G>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (y, length) = (self.numbers.next()?, self.rows.width());
        // SAFETY: the matrix has that row.
        let start = unsafe { self.rows.0.start.add(y * length) };
        Some((y, Row { start, length, owner: PhantomData }))
    }
}

/// One row. A thread owns the elements that [`block::stride`] or [`warp::stride`] gives it.
pub struct Row<'a, T, G: Team> {
    start: *mut T,
    length: usize,
    owner: PhantomData<(&'a mut [T], G)>,
}

impl<T, G: Team> Row<'_, T, G> {
    /// The length of the whole row.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.length
    }

    /// Whether the whole row is empty.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// This thread's elements, each with its column.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> RowElements<'_, T, G> {
        Row { ..*self }.into_iter()
    }
}

impl<'a, T, G: Team> IntoIterator for Row<'a, T, G> {
    type Item = (usize, &'a mut T);
    type IntoIter = RowElements<'a, T, G>;

    #[inline(always)]
    fn into_iter(self) -> RowElements<'a, T, G> {
        RowElements { columns: G::stride(self.length), row: self }
    }
}

/// A thread's elements of a [`Row`].
pub struct RowElements<'a, T, G: Team> {
    row: Row<'a, T, G>,
    columns: Stride,
}

impl<'a, T, G: Team> Iterator for RowElements<'a, T, G> {
    type Item = (usize, &'a mut T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let x = self.columns.next()?;
        // SAFETY: the row is this team's alone, and the column is in bounds, is this thread's, and comes up once.
        Some((x, unsafe { &mut *element(self.row.start, x) }))
    }
}

/// A buffer with a plain value for each block, as for a [`Scatter`]. The host passes a pointer and a length.
///
/// ```
/// # use cuda_std::all::*;
/// #[kernel]
/// pub fn row_sums(input: Input2d<f32>, sums: BlockValues<f32>) {
///     for (y, sum) in sums {
///         let own: f32 = block::stride(input.width()).map(|x| input[[y, x]]).sum();
///         sum.set(block::reduce(own, |a, b| a + b));
///     }
/// }
/// ```
pub type BlockValues<'a, T> = TeamValues<'a, T, PerBlock>;

/// Like [`BlockValues`], with a value for each warp.
pub type WarpValues<'a, T> = TeamValues<'a, T, PerWarp>;

/// [`BlockValues`] or [`WarpValues`].
#[repr(transparent)]
pub struct TeamValues<'a, T, G: Team>(Scatter<'a, T>, PhantomData<G>);

impl<'a, T: DeviceData, G: Team> TeamValues<'a, T, G> {
    /// The length of the whole buffer.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether the whole buffer is empty.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// This team's element, with its index. Panics unless the launch has a team for each.
    #[inline(always)]
    #[track_caller]
    pub fn own(&self) -> Option<(usize, Slot<'a, T>)> {
        expect_covered(G::place().1 >= self.len());
        self.iter().next()
    }

    /// This team's elements, each with its index.
    #[inline(always)]
    pub fn iter(&self) -> ValuesIter<'a, T> {
        ValuesIter { values: self.0, indices: parts::<G>(self.len()) }
    }
}

impl<'a, T: DeviceData, G: Team> IntoIterator for TeamValues<'a, T, G> {
    type Item = (usize, Slot<'a, T>);
    type IntoIter = ValuesIter<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> ValuesIter<'a, T> {
        self.iter()
    }
}

/// A team's elements of [`TeamValues`].
pub struct ValuesIter<'a, T> {
    values: Scatter<'a, T>,
    indices: Stride,
}

impl<'a, T: DeviceData> Iterator for ValuesIter<'a, T> {
    type Item = (usize, Slot<'a, T>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let index = self.indices.next()?;
        // SAFETY: the stride ends at the buffer's length.
        Some((index, unsafe { self.values.slot(index) }))
    }
}
