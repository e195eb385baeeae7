//! Arrays that are cut into tiles, each of which belongs to a block.
//!
//! The grid is laid over the tiles, and repeats if it is smaller. Likewise the block is laid over a tile's pieces, of
//! `PW` by `PH` cells, and repeats. Tiles at the array's edges are cut short.

use super::{Output2d, Output3d, element, expect_covered, lattice::Lattice};
use crate::{ptx::unroll, thread};
use core::marker::PhantomData;

/// A picture or matrix in tiles that are `W` wide and `H` high. The host passes what it does for an [`Output2d`].
///
/// A thread's cells of a tile come in pieces that are `PW` wide and `PH` high. Here each thread keeps its one piece
/// in registers:
///
/// ```
/// # use cuda_std::all::*;
/// #[kernel(block = (16, 16))]
/// pub fn outer_product(a: &[f32], b: &[f32], out: OutputTiles<f32, 64, 32, 4, 2>) {
///     let at = |values: &[f32], index| values.get(index).copied().unwrap_or(0.0);
///     for mut tile in out {
///         let (left, top) = tile.origin();
///         let a: [f32; 2] = core::array::from_fn(|i| at(a, top + tile.row(i)));
///         let b: [f32; 4] = core::array::from_fn(|j| at(b, left + tile.column(j)));
///         tile.store(&a.map(|a| b.map(|b| a * b)));
///     }
/// }
/// ```
#[repr(transparent)]
pub struct OutputTiles<
    'a,
    T,
    const W: usize,
    const H: usize,
    const PW: usize = 1,
    const PH: usize = 1,
>(Output2d<'a, T>);

impl<T, const W: usize, const H: usize, const PW: usize, const PH: usize>
    OutputTiles<'_, T, W, H, PW, PH>
{
    /// The width of the whole array.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.0.width()
    }

    /// The height of the whole array.
    #[inline(always)]
    pub fn height(&self) -> usize {
        self.0.height()
    }

    /// This block's tile. Panics unless the launch has a block for each.
    #[inline(always)]
    #[track_caller]
    pub fn own(&mut self) -> Option<Tile<'_, T, W, H, PW, PH>> {
        let mut tiles = OutputTiles(self.0.reborrow()).into_iter();
        expect_covered(tiles.numbers.covers());
        tiles.next()
    }
}

impl<'a, T, const W: usize, const H: usize, const PW: usize, const PH: usize> IntoIterator
    for OutputTiles<'a, T, W, H, PW, PH>
{
    type Item = Tile<'a, T, W, H, PW, PH>;
    type IntoIter = Tiles<'a, T, W, H, PW, PH>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        let counts = [self.width().div_ceil(W), self.height().div_ceil(H), 1];
        Tiles { numbers: of_block::<W, H, PW, PH>(counts), output: self.0 }
    }
}

#[inline(always)]
fn of_block<const W: usize, const H: usize, const PW: usize, const PH: usize>(
    counts: [usize; 3],
) -> Lattice<3> {
    const {
        assert!(
            W > 0 && H > 0 && W.is_multiple_of(PW) && H.is_multiple_of(PH),
            "a tile must be whole pieces, and not empty"
        )
    };
    let (own, grid) = (thread::block_idx(), thread::grid_dim());
    let (first, step) =
        ([own.x as _, own.y as _, own.z as _], [grid.x as _, grid.y as _, grid.z as _]);
    Lattice::new(first, step, counts).usually_once()
}

/// A block's tiles of an [`OutputTiles`].
pub struct Tiles<'a, T, const W: usize, const H: usize, const PW: usize, const PH: usize> {
    output: Output2d<'a, T>,
    numbers: Lattice<3>,
}

impl<'a, T, const W: usize, const H: usize, const PW: usize, const PH: usize> Iterator
    for Tiles<'a, T, W, H, PW, PH>
{
    type Item = Tile<'a, T, W, H, PW, PH>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let [x, y, _] = self.numbers.next()?;
        // A thread that is not in the block's first layer gets a tile with no rows.
        let height = if thread::thread_idx_z() == 0 { self.output.height() } else { 0 };
        let (start, width) = (self.output.start, self.output.width());
        Some(Tile { start, width, height, origin: (x * W, y * H), buffer: PhantomData })
    }
}

/// One tile. A `for` loop gives this thread's cells, each with its `(x, y)` in the whole array.
pub struct Tile<'a, T, const W: usize, const H: usize, const PW: usize = 1, const PH: usize = 1> {
    /// These three are of the whole array, or of one of its layers.
    start: *mut T,
    width: usize,
    height: usize,
    origin: (usize, usize),
    buffer: PhantomData<&'a mut [T]>,
}

impl<'a, T, const W: usize, const H: usize, const PW: usize, const PH: usize>
    Tile<'a, T, W, H, PW, PH>
{
    /// The `(x, y)` of its first cell.
    #[inline(always)]
    pub fn origin(&self) -> (usize, usize) {
        self.origin
    }

    /// Which of the tile's columns this thread's `n`th is.
    #[inline(always)]
    pub fn column(&self, n: usize) -> usize {
        (n / PW * thread::block_dim_x() as usize + thread::thread_idx_x() as usize) * PW + n % PW
    }

    /// Which of the tile's rows this thread's `n`th is.
    #[inline(always)]
    pub fn row(&self, n: usize) -> usize {
        (n / PH * thread::block_dim_y() as usize + thread::thread_idx_y() as usize) * PH + n % PH
    }

    /// Sets all of this thread's cells, of which `values[i][j]` is for [`row(i)`](Self::row) and
    /// [`column(j)`](Self::column). Values that lie outside the array are left out.
    ///
    /// # Panics
    /// Unless such values from each thread of the block exactly fill the tile.
    #[inline(always)]
    #[track_caller]
    pub fn store<const ROWS: usize, const COLUMNS: usize>(&mut self, values: &[[T; COLUMNS]; ROWS])
    where
        T: Copy,
    {
        self.update(values, |cell, value| *cell = *value)
    }

    /// Like [`Self::store`], but `change` is given each cell with its value.
    #[inline(always)]
    #[track_caller]
    pub fn update<V, const ROWS: usize, const COLUMNS: usize>(
        &mut self,
        values: &[[V; COLUMNS]; ROWS],
        mut change: impl FnMut(&mut T, &V),
    ) {
        const {
            assert!(
                ROWS.is_multiple_of(PH) && COLUMNS.is_multiple_of(PW),
                "a thread's values must be whole pieces of the tile"
            )
        };
        assert!(
            (COLUMNS * thread::block_dim_x() as usize == W)
                & (ROWS * thread::block_dim_y() as usize == H),
            "the threads' values do not fill the tile; state a `block` whose sides, times those of the values, are the tile's"
        );
        for (i, values) in values.iter().enumerate() {
            unroll(0);
            for (j, value) in values.iter().enumerate() {
                unroll(0);
                // SAFETY: the cell is within the tile, and is this thread's.
                if let Some((_, cell)) = unsafe { self.cell(self.column(j), self.row(i)) } {
                    change(cell, value);
                }
            }
        }
    }

    /// This thread's cells, each with its `(x, y)`.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> TileCells<'_, T, W, H, PW, PH> {
        Tile { ..*self }.into_iter()
    }

    /// `None` outside the array.
    ///
    /// # Safety
    /// That cell of the tile is this thread's, and is not borrowed while the result is.
    #[inline(always)]
    unsafe fn cell(&self, column: usize, row: usize) -> Option<((usize, usize), &'a mut T)> {
        let (x, y) = (self.origin.0 + column, self.origin.1 + row);
        if (x >= self.width) | (y >= self.height) {
            return None;
        }
        // SAFETY: it is in bounds, and the caller answers for the rest.
        Some(((x, y), unsafe { &mut *element(self.start, y * self.width + x) }))
    }
}

impl<'a, T, const W: usize, const H: usize, const PW: usize, const PH: usize> IntoIterator
    for Tile<'a, T, W, H, PW, PH>
{
    type Item = ((usize, usize), &'a mut T);
    type IntoIter = TileCells<'a, T, W, H, PW, PH>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        let (own, block) = (thread::thread_idx(), thread::block_dim());
        let (first, step) = ([0, 0, own.x as _, own.y as _], [1, 1, block.x as _, block.y as _]);
        TileCells { tile: self, places: Lattice::new(first, step, [PW, PH, W / PW, H / PH]) }
    }
}

/// A thread's cells of a [`Tile`].
pub struct TileCells<'a, T, const W: usize, const H: usize, const PW: usize, const PH: usize> {
    tile: Tile<'a, T, W, H, PW, PH>,
    /// A cell's within its piece, and then the piece's within the tile.
    places: Lattice<4>,
}

impl<'a, T, const W: usize, const H: usize, const PW: usize, const PH: usize> Iterator
    for TileCells<'a, T, W, H, PW, PH>
{
    type Item = ((usize, usize), &'a mut T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let [x, y, across, down] = self.places.next()?;
            // SAFETY: the piece is this thread's, and each of its cells comes up once.
            if let Some(cell) = unsafe { self.tile.cell(across * PW + x, down * PH + y) } {
                return Some(cell);
            }
        }
    }
}

/// Like [`OutputTiles`], with tiles that are `D` layers deep. The host passes what it does for an [`Output3d`].
#[repr(transparent)]
pub struct OutputTiles3d<
    'a,
    T,
    const W: usize,
    const H: usize,
    const D: usize,
    const PW: usize = 1,
    const PH: usize = 1,
>(Output3d<'a, T>);

impl<'a, T, const W: usize, const H: usize, const D: usize, const PW: usize, const PH: usize>
    IntoIterator for OutputTiles3d<'a, T, W, H, D, PW, PH>
{
    type Item = Tile3d<'a, T, W, H, D, PW, PH>;
    type IntoIter = Tiles3d<'a, T, W, H, D, PW, PH>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        const { assert!(D > 0, "a tile needs at least one layer") };
        let output = self.0;
        let counts =
            [output.width().div_ceil(W), output.height().div_ceil(H), output.depth().div_ceil(D)];
        Tiles3d { numbers: of_block::<W, H, PW, PH>(counts), output }
    }
}

/// A block's tiles of an [`OutputTiles3d`].
pub struct Tiles3d<
    'a,
    T,
    const W: usize,
    const H: usize,
    const D: usize,
    const PW: usize,
    const PH: usize,
> {
    output: Output3d<'a, T>,
    numbers: Lattice<3>,
}

impl<'a, T, const W: usize, const H: usize, const D: usize, const PW: usize, const PH: usize>
    Iterator for Tiles3d<'a, T, W, H, D, PW, PH>
{
    type Item = Tile3d<'a, T, W, H, D, PW, PH>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let ([x, y, z], output) = (self.numbers.next()?, &self.output);
        let (start, width, height) = (output.start, output.width(), output.height());
        let shadow = Tile { start, width, height, origin: (x * W, y * H), buffer: PhantomData };
        Some(Tile3d { shadow, front: z * D, back: output.depth().min(z * D + D) })
    }
}

/// One tile of an [`OutputTiles3d`]. A `for` loop gives this thread's cells, each with its `(x, y, z)`.
pub struct Tile3d<
    'a,
    T,
    const W: usize,
    const H: usize,
    const D: usize,
    const PW: usize = 1,
    const PH: usize = 1,
> {
    /// Its place in the array's first layer, which it need not own.
    shadow: Tile<'a, T, W, H, PW, PH>,
    front: usize,
    back: usize,
}

impl<'a, T, const W: usize, const H: usize, const D: usize, const PW: usize, const PH: usize>
    Tile3d<'a, T, W, H, D, PW, PH>
{
    /// The `(x, y, z)` of its first cell.
    #[inline(always)]
    pub fn origin(&self) -> (usize, usize, usize) {
        (self.shadow.origin.0, self.shadow.origin.1, self.front)
    }

    /// The layers in which this thread has cells, each with its `z`. In a block that is one thread deep, that is all.
    #[inline(always)]
    pub fn layers(self) -> impl Iterator<Item = (usize, Tile<'a, T, W, H, PW, PH>)> {
        let mut cells = self.into_iter();
        core::iter::from_fn(move || cells.next_layer())
    }
}

impl<'a, T, const W: usize, const H: usize, const D: usize, const PW: usize, const PH: usize>
    IntoIterator for Tile3d<'a, T, W, H, D, PW, PH>
{
    type Item = ((usize, usize, usize), &'a mut T);
    type IntoIter = TileCells3d<'a, T, W, H, PW, PH>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        let first = self.front + thread::thread_idx_z() as usize;
        let depths = crate::grid::Stride::new(first, thread::block_dim_z() as usize, self.back);
        TileCells3d { shadow: self.shadow, depths, layer: None }
    }
}

/// A thread's cells of a [`Tile3d`].
pub struct TileCells3d<'a, T, const W: usize, const H: usize, const PW: usize, const PH: usize> {
    shadow: Tile<'a, T, W, H, PW, PH>,
    depths: crate::grid::Stride,
    layer: Option<(usize, TileCells<'a, T, W, H, PW, PH>)>,
}

impl<'a, T, const W: usize, const H: usize, const PW: usize, const PH: usize>
    TileCells3d<'a, T, W, H, PW, PH>
{
    #[inline(always)]
    fn next_layer(&mut self) -> Option<(usize, Tile<'a, T, W, H, PW, PH>)> {
        let (z, shadow) = (self.depths.next()?, &self.shadow);
        // SAFETY: the array has that layer.
        let start = unsafe { shadow.start.add(z * shadow.height * shadow.width) };
        Some((z, Tile { start, ..*shadow }))
    }
}

impl<'a, T, const W: usize, const H: usize, const PW: usize, const PH: usize> Iterator
    for TileCells3d<'a, T, W, H, PW, PH>
{
    type Item = ((usize, usize, usize), &'a mut T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some((z, cells)) = &mut self.layer
                && let Some(((x, y), cell)) = cells.next()
            {
                return Some(((x, y, *z), cell));
            }
            let (z, layer) = self.next_layer()?;
            self.layer = Some((z, layer.into_iter()));
        }
    }
}
