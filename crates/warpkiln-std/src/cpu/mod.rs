//! Runs a launch on the host, one thread at a time. `warpkiln::Device::cpu` is the way to it.
//!
//! Each thread is a coroutine on the caller's own thread, and runs until it ends or has to wait. So a run is
//! the same every time, and a debugger follows it like any other code.

mod memory;
mod schedule;
mod stacks;
mod statics;
mod wait;

pub use memory::{Constants, list_static};
pub(crate) use memory::{constant, dynamic_shared, map_shared, shared};
pub use schedule::{resident_blocks, run};
pub use statics::{ModuleStatics, Statics};
pub(crate) use wait::{Group, Site, barrier, gather, let_others_run, meet_warp, poll};

use std::{cell::Cell, string::String};

/// A launch, whose sizes the caller has checked.
#[derive(Clone, Copy)]
pub struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub cluster: [u32; 3],
    pub shared_bytes: u32,
    pub is_cooperative: bool,
}

/// Where a thread is in its launch.
#[derive(Clone, Copy)]
pub struct Position {
    pub shape: Shape,
    pub block: [u32; 3],
    pub thread: [u32; 3],
}

/// Why a launch ended early.
pub enum Fault {
    Panic {
        message: String,
        place: Option<(String, u32, u32)>,
        position: Position,
    },
    /// Threads wait for others that will never come, or cannot start.
    Stuck(String),
}

std::thread_local! {
    static POSITION: Cell<Option<Position>> = const { Cell::new(None) };
}

/// That of the thread that is running.
#[track_caller]
pub(crate) fn position() -> Position {
    POSITION.get().expect("this only works inside a launch; to run a kernel on the host, use `warpkiln::Device::cpu()`")
}

fn volume(size: [u32; 3]) -> usize {
    size.iter().map(|&length| length as usize).product()
}

/// The `rank`th position, counting along x, then y, then z.
fn at_rank(rank: usize, [x, y, _]: [u32; 3]) -> [u32; 3] {
    let (x, y) = (x as usize, y as usize);
    [rank % x, rank / x % y, rank / x / y].map(|coordinate| coordinate as u32)
}

impl Position {
    /// The value of PTX's special register of that name, such as `tid.x`.
    #[track_caller]
    pub(crate) fn register(self, name: &str) -> u32 {
        let Shape { grid, block, cluster, shared_bytes, .. } = self.shape;
        let rank = |[i, j, k]: [u32; 3], [x, y, _]: [u32; 3]| (k * y + j) * x + i;
        let in_cluster = |axis: usize| self.block[axis] % cluster[axis];
        let (name, axis) = match name.as_bytes() {
            [name @ .., b'.', axis] => (name, usize::from(axis - b'x')),
            name => (name, 0),
        };
        match name {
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
            _ => crate::ptx::no_gpu(&String::from_utf8_lossy(name)),
        }
    }
}
