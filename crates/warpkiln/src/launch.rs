use crate::{
    backend::{Entry, volume},
    error::{Error, Result, require},
};
use cuda_std::parameter::Owner;
use warpkiln_abi::kernel::{Bounds, Shape};

/// How many threads a launch has, and how they are grouped. A plain `usize` is [`Launch::covering`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Launch {
    extent: Extent,
    cluster: Option<[u32; 3]>,
    pub(crate) shared_bytes: u32,
    is_cooperative: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Extent {
    Exact {
        grid: [u32; 3],
        block: [u32; 3],
    },
    Line(usize),
    /// With two or three axes.
    Space([usize; 3], usize),
    OfOutputs,
}

/// What one of a kernel's outputs asks of a launch.
#[derive(Clone, Copy)]
pub struct Output {
    owner: Owner,
    /// From the fastest axis, with ones for those that it lacks.
    sides: [usize; 3],
    axes: usize,
}

impl Output {
    pub fn new(owner: Owner, sides: &[usize]) -> Self {
        Self {
            owner,
            sides: [0, 1, 2].map(|axis| sides.get(axis).copied().unwrap_or(1)),
            axes: sides.len(),
        }
    }

    /// Whether each owner is found by its position along each axis, and not by its rank.
    fn is_spatial(self) -> bool {
        self.axes > 1 && !matches!(self.owner, Owner::Warp | Owner::Block)
    }

    /// The block that suits it, with about so many threads.
    fn block(self, threads: u32) -> [u32; 3] {
        let fit = |across: usize, down: usize| {
            let across = across.clamp(1, threads as usize);
            [across as u32, down.clamp(1, threads as usize / across) as u32, 1]
        };
        match self.owner {
            Owner::Tile { pieces: [across, down], .. } => fit(across, down),
            _ if !self.is_spatial() => [threads, 1, 1],
            _ => fit(if self.axes == 2 { 16 } else { 32 }, usize::MAX),
        }
    }

    /// How many blocks give each part an owner.
    fn blocks(self, block: [u32; 3]) -> [usize; 3] {
        let (threads, count) = (volume(block).max(1) as usize, self.sides[self.axes - 1]);
        let along =
            |size: [usize; 3]| [0, 1, 2].map(|axis| self.sides[axis].div_ceil(size[axis].max(1)));
        match self.owner {
            Owner::Tile { size, .. } => along(size),
            Owner::Block => [count, 1, 1],
            Owner::Warp => [count.div_ceil(threads.div_ceil(32)), 1, 1],
            Owner::Thread(each) if self.axes == 1 => {
                [count.div_ceil(each.max(1)).div_ceil(threads), 1, 1]
            }
            _ => along(block.map(|size| size as usize)),
        }
    }
}

const LARGEST_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
const LARGEST_BLOCK: [u32; 3] = [1024, 1024, 64];
/// More threads in a block seldom help, and leave more idle at the grid's end.
const LARGEST_CHOSEN_BLOCK: u32 = 256;

impl Launch {
    /// An owner for each part of the kernel's outputs: a thread for each element, a block for each row or tile, and so
    /// on. The block is chosen as for [`Self::covering`].
    pub fn auto() -> Self {
        Self::of(Extent::OfOutputs)
    }

    /// Exactly this grid of blocks. Each size is a number, or a tuple of two or three.
    pub fn new(grid: impl Into<Dimensions>, block: impl Into<Dimensions>) -> Self {
        Self::of(Extent::Exact { grid: grid.into().0, block: block.into().0 })
    }

    /// At least `count` threads. The block is the kernel's own if it states one, and else the size up to 256
    /// that the occupancy API finds best.
    ///
    /// There are fewer only beyond CUDA's largest grid, or in a cooperative launch beyond what runs at once.
    pub fn covering(count: usize) -> Self {
        Self::of(Extent::Line(count))
    }

    /// Likewise a thread for each cell of a picture, in blocks that are 16 wide unless the kernel says.
    pub fn covering_2d(width: usize, height: usize) -> Self {
        Self::of(Extent::Space([width, height, 1], 2))
    }

    /// Likewise with three axes, in blocks that are 32 wide and one deep unless the kernel says.
    pub fn covering_3d(width: usize, height: usize, depth: usize) -> Self {
        Self::of(Extent::Space([width, height, depth], 3))
    }

    /// Gives each block this much dynamic shared memory, beyond 48 KiB too.
    pub fn shared_bytes(self, bytes: impl Size) -> Self {
        Self { shared_bytes: bytes.saturated(), ..self }
    }

    /// Runs the blocks in clusters of this shape. It needs sm_90.
    pub fn cluster(self, blocks: impl Into<Dimensions>) -> Self {
        Self { cluster: Some(blocks.into().0), ..self }
    }

    /// Runs all blocks at once, as `grid::sync` needs.
    pub fn cooperative(self) -> Self {
        Self { is_cooperative: true, ..self }
    }

    fn of(extent: Extent) -> Self {
        Self { extent, cluster: None, shared_bytes: 0, is_cooperative: false }
    }

    /// Whether the driver has to be told of the cluster.
    pub(crate) fn has_cluster(&self) -> bool {
        self.cluster.is_some()
    }

    pub(crate) fn is_of_outputs(&self) -> bool {
        self.extent == Extent::OfOutputs
    }

    #[inline]
    pub(crate) fn resolve(
        self,
        kernel: &str,
        bounds: &Bounds,
        entry: &dyn Entry,
        outputs: &[Output],
    ) -> Result<Shape> {
        let Self { shared_bytes, is_cooperative, .. } = self;
        let stated = |shape: [u64; 3]| (shape[0] != 0).then(|| shape.map(|size| size as u32));
        let (own_block, own_cluster) = (stated(bounds.block), stated(bounds.cluster));
        let cluster = self.cluster.or(own_cluster).unwrap_or([1; 3]);
        require!(
            own_cluster.is_none_or(|own| own == cluster),
            "`{kernel}` states clusters of {:?}, and the launch has {cluster:?}\nhelp: leave the launch's out",
            bounds.cluster
        );
        require!(
            (1..=16).contains(&volume(cluster)),
            "a cluster of {cluster:?} is not from 1 to 16 blocks\nhelp: most GPUs take up to 8"
        );
        if self.has_cluster() || own_cluster.is_some() {
            entry.allow_cluster(volume(cluster))?;
        }

        let most_threads = if bounds.max_threads == 0 { 1024 } else { bounds.max_threads };
        let best_block =
            || entry.best_block(shared_bytes, LARGEST_CHOSEN_BLOCK.min(most_threads as u32));
        let cover = |outputs: &[Output]| -> Result<_> {
            let rank = |output: &&Output| {
                (matches!(output.owner, Owner::Tile { .. }), output.is_spatial())
            };
            let Some(leader) = outputs.iter().max_by_key(rank) else {
                return Err(Error::Misuse(format!(
                    "`{kernel}` has no output to take a launch's shape from\nhelp: say how many threads it needs, as in `module.with(count)`"
                )));
            };
            let block =
                own_block.map_or_else(|| best_block().map(|threads| leader.block(threads)), Ok)?;
            let mut blocks = [1; 3];
            for output in outputs.iter().filter(|output| output.is_spatial()) {
                let own = output.blocks(block);
                // A kernel that states its block may count on each row of a block being one row of the array.
                require!(
                    is_cooperative
                        || own_block.is_none()
                        || matches!(output.owner, Owner::Tile { .. })
                        || (0..3).all(|axis| own[axis] <= LARGEST_GRID[axis] as usize),
                    "`{kernel}` would need a grid of {own:?}, and the largest is {LARGEST_GRID:?}\nhelp: take `BlockRows` or `OutputTiles`, which have any number of rows, or launch on parts of the array"
                );
                blocks = [0, 1, 2]
                    .map(|axis| blocks[axis].max(own[axis].min(LARGEST_GRID[axis] as usize)));
            }
            for output in outputs.iter().filter(|output| !output.is_spatial()) {
                blocks[0] = blocks[0].max(output.blocks(block)[0].div_ceil(blocks[1] * blocks[2]));
            }
            let mut grid = [0, 1, 2].map(|axis| {
                let clusters = blocks[axis].div_ceil(cluster[axis] as usize);
                clusters.min((LARGEST_GRID[axis] / cluster[axis]) as usize) as u32 * cluster[axis]
            });
            if is_cooperative {
                let most = entry.resident_blocks(Shape {
                    grid,
                    block,
                    cluster,
                    shared_bytes,
                    is_cooperative,
                })?;
                let mut room = most / volume(cluster) as u32;
                for axis in 0..3 {
                    let clusters = (grid[axis] / cluster[axis]).min(room).max(1);
                    (grid[axis], room) = (clusters * cluster[axis], room / clusters);
                }
            }
            Ok((grid, block))
        };
        let (grid, block) = match self.extent {
            Extent::Exact { grid, block } => (grid, block),
            Extent::Line(count) => cover(&[Output::new(Owner::Thread(1), &[count])])?,
            Extent::Space(sides, axes) => cover(&[Output::new(Owner::Thread(1), &sides[..axes])])?,
            Extent::OfOutputs => cover(outputs)?,
        };

        let fits = |shape: [u32; 3], largest: [u32; 3]| {
            (0..3).all(|axis| (1..=largest[axis]).contains(&shape[axis]))
        };
        require!(
            fits(grid, LARGEST_GRID),
            "`{kernel}` cannot have a grid of {grid:?}\nhelp: keep each size from 1 to {LARGEST_GRID:?}"
        );
        require!(
            fits(block, LARGEST_BLOCK) && volume(block) <= most_threads,
            "`{kernel}` cannot have blocks of {block:?}\nhelp: use from 1 to {most_threads} threads, and at most 64 along z"
        );
        require!(
            own_block.is_none_or(|own| own == block),
            "`{kernel}` states blocks of {:?}, and the launch has {block:?}\nhelp: use those, or `Launch::covering`",
            bounds.block
        );
        require!(
            cluster == [1; 3] || (0..3).all(|axis| grid[axis] % cluster[axis] == 0),
            "a grid of {grid:?} is not whole clusters of {cluster:?}\nhelp: round it up"
        );
        Ok(Shape { grid, block, cluster, shared_bytes, is_cooperative })
    }
}

impl From<usize> for Launch {
    fn from(count: usize) -> Self {
        Self::covering(count)
    }
}

/// The size of a grid, a block or a cluster: a number, or a tuple of two or three.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dimensions([u32; 3]);

/// A `usize`, a `u32` or an `i32`. One that is out of range makes the launch fail.
pub trait Size: Copy {
    #[doc(hidden)]
    fn saturated(self) -> u32;
}

macro_rules! sizes {
    ($($ty:ty),*) => {$(
        impl Size for $ty {
            fn saturated(self) -> u32 {
                u32::try_from(self as i128).unwrap_or(u32::MAX)
            }
        }
    )*};
}
sizes!(usize, u32, i32);

impl<X: Size> From<X> for Dimensions {
    fn from(x: X) -> Self {
        Self([x.saturated(), 1, 1])
    }
}

impl<X: Size, Y: Size> From<(X, Y)> for Dimensions {
    fn from((x, y): (X, Y)) -> Self {
        Self([x.saturated(), y.saturated(), 1])
    }
}

impl<X: Size, Y: Size, Z: Size> From<(X, Y, Z)> for Dimensions {
    fn from((x, y, z): (X, Y, Z)) -> Self {
        Self([x.saturated(), y.saturated(), z.saturated()])
    }
}
