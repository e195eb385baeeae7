use std::{cell::Cell, fmt};
use warpkiln_abi::kernel::Shape;

/// Where a thread is in its launch.
#[derive(Clone, Copy)]
pub struct Position {
    pub shape: Shape,
    pub block: [u32; 3],
    pub thread: [u32; 3],
    /// Its number in its gang.
    pub(super) index: usize,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "thread {:?} of block {:?}", self.thread, self.block)
    }
}

std::thread_local! {
    pub static POSITION: Cell<Option<Position>> = const { Cell::new(None) };
}

/// That of the thread that is running.
pub fn position() -> Position {
    POSITION.get().expect("the library calls its executor only from a kernel")
}

pub fn volume(size: [u32; 3]) -> usize {
    size.iter().map(|&length| length as usize).product()
}

/// The `rank`th position, counting along x, then y, then z.
pub fn at_rank(rank: usize, [x, y, _]: [u32; 3]) -> [u32; 3] {
    let (x, y) = (x as usize, y as usize);
    [rank % x, rank / x % y, rank / x / y].map(|coordinate| coordinate as u32)
}

impl Position {
    /// Of a gang whose first cluster has that rank.
    pub(super) fn in_gang(shape: Shape, first_cluster: usize, index: usize) -> Self {
        let (block, size) = (index / volume(shape.block), volume(shape.cluster));
        let clusters = [0, 1, 2].map(|axis| shape.grid[axis] / shape.cluster[axis]);
        let (cluster, within) =
            (at_rank(first_cluster + block / size, clusters), at_rank(block % size, shape.cluster));
        let block = [0, 1, 2].map(|axis| cluster[axis] * shape.cluster[axis] + within[axis]);
        Self { shape, block, thread: at_rank(index % volume(shape.block), shape.block), index }
    }

    /// The value of PTX's special register of that name, such as `tid.x`.
    pub fn register(self, name: &str) -> Option<u32> {
        let Shape { grid, block, cluster, shared_bytes, .. } = self.shape;
        let rank = |[i, j, k]: [u32; 3], [x, y, _]: [u32; 3]| (k * y + j) * x + i;
        let in_cluster = |axis: usize| self.block[axis] % cluster[axis];
        let (name, axis) = match name.as_bytes() {
            [name @ .., b'.', axis] => (name, usize::from(axis - b'x')),
            name => (name, 0),
        };
        Some(match name {
            b"tid" => self.thread[axis],
            b"ntid" => block[axis],
            b"ctaid" => self.block[axis],
            b"nctaid" => grid[axis],
            b"laneid" => rank(self.thread, block) % 32,
            b"cluster_ctaid" => in_cluster(axis),
            b"cluster_nctaid" => cluster[axis],
            b"clusterid" => self.block[axis] / cluster[axis],
            b"nclusterid" => grid[axis] / cluster[axis],
            b"cluster_ctarank" => rank([0, 1, 2].map(in_cluster), cluster),
            b"cluster_nctarank" => volume(cluster) as u32,
            b"dynamic_smem_size" => shared_bytes,
            _ => return None,
        })
    }
}
