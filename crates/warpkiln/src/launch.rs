use crate::{
    backend::{Entry, volume},
    error::{Result, require},
};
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
    Exact { grid: [u32; 3], block: [u32; 3] },
    Line(usize),
    Plane(usize, usize),
}

const LARGEST_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
const LARGEST_BLOCK: [u32; 3] = [1024, 1024, 64];
/// More threads in a block seldom help, and leave more idle at the grid's end.
const LARGEST_CHOSEN_BLOCK: u32 = 256;

impl Launch {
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
        Self::of(Extent::Plane(width, height))
    }

    /// Gives each block this much dynamic shared memory, beyond 48 KiB too.
    pub fn shared_bytes(self, shared_bytes: u32) -> Self {
        Self { shared_bytes, ..self }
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

    #[inline]
    pub(crate) fn resolve(self, kernel: &str, bounds: &Bounds, entry: &dyn Entry) -> Result<Shape> {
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
        let cover = |size: [usize; 3], block: [u32; 3]| -> Result<_> {
            let along = |axis: usize| {
                let clusters = size[axis].div_ceil((block[axis] * cluster[axis]) as usize);
                clusters.clamp(1, (LARGEST_GRID[axis] / cluster[axis]) as usize) as u32
                    * cluster[axis]
            };
            let mut grid = [0, 1, 2].map(along);
            if is_cooperative {
                let most = entry.resident_blocks(Shape {
                    grid,
                    block,
                    cluster,
                    shared_bytes,
                    is_cooperative,
                })?;
                grid[0] = grid[0].min(most / volume(cluster) as u32 * cluster[0]).max(cluster[0]);
                grid[1] = grid[1]
                    .min(most / (grid[0] * grid[2]) / cluster[1] * cluster[1])
                    .max(cluster[1]);
            }
            Ok((grid, block))
        };
        let (grid, block) = match (self.extent, own_block) {
            (Extent::Exact { grid, block }, _) => (grid, block),
            (Extent::Line(count), Some(block)) => {
                cover([count.div_ceil((block[1] * block[2]) as usize), 1, 1], block)?
            }
            (Extent::Line(count), None) => cover([count, 1, 1], [best_block()?, 1, 1])?,
            (Extent::Plane(width, height), Some(block)) => cover([width, height, 1], block)?,
            (Extent::Plane(width, height), None) => {
                let threads = best_block()?;
                cover([width, height, 1], [threads.min(16), (threads / 16).max(1), 1])?
            }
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

impl From<u32> for Dimensions {
    fn from(x: u32) -> Self {
        Self([x, 1, 1])
    }
}

impl From<(u32, u32)> for Dimensions {
    fn from((x, y): (u32, u32)) -> Self {
        Self([x, y, 1])
    }
}

impl From<(u32, u32, u32)> for Dimensions {
    fn from(sizes: (u32, u32, u32)) -> Self {
        Self(sizes.into())
    }
}
