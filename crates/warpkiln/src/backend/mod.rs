//! The one place where a GPU and the CPU differ. Everything above works through these traits.

#[cfg(not(target_os = "cuda"))]
pub mod cpu;
pub mod gpu;

use crate::{error::Result, runtime::limits::Limit};
use cuda_std::launcher::Statics;
use std::{alloc::Layout, any::Any, ffi::c_void, fmt, pin::Pin, sync::Arc, time::Duration};
pub use warpkiln_abi::instance::MOST_PARAMS;
use warpkiln_abi::{kernel::Shape, manifest::Manifest};

pub type Finished = Pin<Box<dyn Future<Output = Result<()>> + Send>>;
/// Runs the launches of a capture again.
pub type Replay = Box<dyn Fn() -> Result<()> + Send + Sync>;

/// A stream of work, done in the order of the calls.
pub trait Backend: Any + fmt::Display + Send + Sync {
    /// For what only a GPU has.
    fn as_gpu(&self) -> Option<&gpu::Gpu> {
        None
    }

    /// The same for all streams that can use one another's memory.
    fn place(&self) -> usize;
    fn new_stream(&self) -> Result<Arc<dyn Backend>>;
    fn synchronize(&self) -> Result<()>;
    fn finished(self: Arc<Self>) -> Result<Finished>;
    fn set_limit(&self, limit: Limit, bytes: usize) -> Result<()>;
    fn load(self: Arc<Self>, manifest: Option<Manifest>) -> Result<Arc<dyn Program>>;

    /// Marks the end of the work so far.
    fn record(self: Arc<Self>, is_timed: bool) -> Result<Arc<dyn Marker>>;
    /// Holds later work back until the marker is reached.
    fn wait(&self, marker: &dyn Marker) -> Result<()>;

    /// Until [`Self::end_capture`], launches and copies are recorded and not run.
    fn begin_capture(&self) -> Result<()>;
    fn end_capture(self: Arc<Self>) -> Result<Replay>;

    /// Returns the address, or 0 if there is no room. The stream's later work may use it.
    ///
    /// # Safety
    /// The layout has a size.
    unsafe fn allocate(&self, layout: Layout, memory: Memory) -> Result<u64>;

    /// Frees it once the stream's work so far has ended.
    ///
    /// # Safety
    /// [`Self::allocate`] made it so, and nothing else uses it again.
    unsafe fn free(&self, address: u64, layout: Layout, memory: Memory);

    /// # Safety
    /// The bytes at `to` lie in an allocation of this place's. Those at `from` may be read until the next
    /// [`Self::synchronize`].
    unsafe fn write(&self, to: u64, from: *const u8, bytes: usize) -> Result<()>;

    /// # Safety
    /// Likewise, the other way round.
    unsafe fn read(&self, to: *mut u8, from: u64, bytes: usize) -> Result<()>;

    /// # Safety
    /// Both lie in allocations of this place's, which outlive the copy, and they do not overlap.
    unsafe fn copy(&self, to: u64, from: u64, bytes: usize) -> Result<()>;

    /// Writes `count` copies of a pattern of 1, 2 or 4 bytes.
    ///
    /// # Safety
    /// Likewise, and the address is a multiple of the pattern's size.
    unsafe fn set(&self, address: u64, pattern: &[u8], count: usize) -> Result<()>;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Memory {
    Device,
    /// The host's, which a GPU reaches at the same address.
    Pinned,
}

/// A point in a stream.
pub trait Marker: Any + Send + Sync {
    fn synchronize(&self) -> Result<()>;
    fn is_reached(&self) -> Result<bool>;
    /// Both are timed and reached. `None` if they are of different places.
    fn since(&self, earlier: &dyn Marker) -> Result<Option<Duration>>;
}

/// A loaded module. Dropping it waits for its kernels.
pub trait Program: Send + Sync {
    fn as_gpu(&self) -> Option<&gpu::GpuProgram> {
        None
    }

    /// `name` is the kernel's in the PTX.
    fn entry(self: Arc<Self>, name: &'static str, statics: Statics) -> Result<Arc<dyn Entry>>;

    /// # Safety
    /// The host's `Constant<T>` at `address` is the module's `name`, and `value` is a `T` of this layout, which may be
    /// read until the stream's next wait. The stream is of the program's place.
    unsafe fn set_constant(
        &self,
        stream: &dyn Backend,
        address: usize,
        name: &str,
        value: *const u8,
        layout: Layout,
    ) -> Result<()>;
}

/// One kernel of a [`Program`].
pub trait Entry: Send + Sync {
    #[cfg(feature = "cust")]
    fn as_gpu(&self) -> Option<&gpu::GpuEntry> {
        None
    }

    /// Prepares for launches with so much dynamic shared memory.
    fn allow_shared(&self, bytes: u32) -> Result<()>;
    /// Prepares for clusters of so many blocks.
    fn allow_cluster(&self, blocks: u64) -> Result<()>;
    /// The block size, up to `most`, that keeps the device busiest.
    fn best_block(&self, shared_bytes: u32, most: u32) -> Result<u32>;
    /// How many of the shape's blocks should run at once, whatever its grid.
    fn resident_blocks(&self, shape: Shape) -> Result<u32>;

    /// `states_cluster` is whether the launch, and not the kernel, chose the cluster.
    ///
    /// # Safety
    /// The call is of this kernel and meets its conditions, with buffers that outlive it. They and the stream are of
    /// the program's place.
    unsafe fn launch(
        &self,
        stream: &dyn Backend,
        shape: Shape,
        states_cluster: bool,
        call: &dyn Call,
    ) -> Result<()>;
}

/// A kernel with its arguments, in the form that each kind of device needs.
pub trait Call {
    /// Stores the address of each PTX parameter.
    fn addresses(&self, addresses: &mut [*mut c_void; MOST_PARAMS]);

    /// Whether the kernel may share memory among its threads in ways that the CPU executor is not told of.
    fn is_unwatched(&self) -> bool;

    /// One thread's work, on the host.
    ///
    /// # Safety
    /// As for [`Entry::launch`], on the CPU, whenever the result is called.
    unsafe fn on_host(&self) -> Box<dyn Fn() + Send + Sync>;
}

#[inline]
pub fn volume(shape: [u32; 3]) -> u64 {
    shape.into_iter().map(u64::from).fold(1, u64::saturating_mul)
}
