//! The one place where a GPU and the CPU differ. Everything above works through these traits.

pub mod cpu;
pub mod gpu;

use crate::{error::Result, runtime::limits::Limit};
use cuda_std::executor::Statics;
use std::{alloc::Layout, any::Any, ffi::c_void, fmt, pin::Pin, sync::Arc};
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

    fn new_stream(&self) -> Result<Arc<dyn Backend>>;
    fn synchronize(&self) -> Result<()>;
    fn finished(self: Arc<Self>) -> Result<Finished>;
    fn set_limit(&self, limit: Limit, bytes: usize) -> Result<()>;
    fn load(self: Arc<Self>, manifest: Option<Manifest>) -> Result<Arc<dyn Program>>;

    /// Until [`Self::end_capture`], launches are recorded and not run.
    fn begin_capture(&self) -> Result<()>;
    fn end_capture(self: Arc<Self>) -> Result<Replay>;

    /// Returns the address, or 0 if there is no room.
    ///
    /// # Safety
    /// The layout has a size.
    unsafe fn allocate(&self, layout: Layout) -> Result<u64>;

    /// Waits for the launches that may still use it.
    ///
    /// # Safety
    /// [`Self::allocate`] made it with this layout, and it is not used again.
    unsafe fn free(&self, address: u64, layout: Layout);

    /// # Safety
    /// The bytes at `to` lie in an allocation of this stream's, and those at `from` may be read.
    unsafe fn write(&self, to: u64, from: *const u8, bytes: usize) -> Result<()>;

    /// # Safety
    /// Likewise, the other way round.
    unsafe fn read(&self, to: *mut u8, from: u64, bytes: usize) -> Result<()>;

    /// # Safety
    /// The bytes lie in an allocation of this stream's.
    unsafe fn zero(&self, address: u64, bytes: usize) -> Result<()>;
}

/// A loaded module. Dropping it waits for its kernels.
pub trait Program: Send + Sync {
    fn as_gpu(&self) -> Option<&gpu::GpuProgram> {
        None
    }

    /// `name` is the kernel's in the PTX.
    fn entry(self: Arc<Self>, name: &'static str, statics: Statics) -> Result<Box<dyn Entry>>;

    /// # Safety
    /// The host's `Constant<T>` at `address` is the module's `name`, and `value` is a `T` of this layout.
    unsafe fn set_constant(
        &self,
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
    /// The call is of this kernel and meets its conditions, with buffers of this stream that outlive it.
    unsafe fn launch(&self, shape: Shape, states_cluster: bool, call: &dyn Call) -> Result<()>;
}

/// The most PTX parameters that a tuple of arguments can come to.
pub const MOST_PARAMS: usize = 3 * 16;

/// A kernel with its arguments, in the form that each kind of device needs.
pub trait Call {
    /// Stores the address of each PTX parameter.
    fn addresses(&self, addresses: &mut [*mut c_void; MOST_PARAMS]);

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
