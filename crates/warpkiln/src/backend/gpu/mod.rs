//! One stream on one GPU, which every call goes through.

mod entry;
mod event;
mod pool;
mod program;

#[cfg(feature = "cust")]
pub use entry::GpuEntry;
pub use program::GpuProgram;

use super::{Backend, Finished, Marker, Memory, Program, Replay};
use crate::{
    calls::{
        DriverError, Handle,
        init::{InitError, init},
    },
    driver::finished,
    error::{Error, Result, require},
    runtime::{
        NON_BLOCKING,
        attributes::{self, Attribute},
        call, faults,
        limits::{self, Limit},
        panic,
    },
};
use event::GpuEvent;
use pool::Pool;
use std::{alloc::Layout, any::Any, ffi::CStr, fmt, sync::Arc};
use warpkiln_abi::manifest::Manifest;

pub struct Gpu {
    pub ordinal: u32,
    pub name: String,
    /// Without its dot, as 90.
    pub capability: u32,
    pub stream: Handle,
    owns_stream: bool,
    /// `None` where the driver has no pools. It goes before the context.
    pool: Option<Arc<Pool>>,
    pub context: PrimaryContext,
    #[cfg(feature = "cust")]
    pub context_for_cust: std::sync::OnceLock<cust::context::Context>,
}

/// A share in the context that all libraries use for one GPU.
pub struct PrimaryContext {
    pub handle: Handle,
    device: i32,
}

impl Drop for PrimaryContext {
    fn drop(&mut self) {
        // SAFETY: the signature is that of cuda.h, and this share is not used again.
        _ = unsafe { call!(cuDevicePrimaryCtxRelease_v2(self.device => i32)) };
    }
}

impl Gpu {
    pub fn open(ordinal: u32) -> Result<Self> {
        init()?;
        let count = attributes::device_count().map_err(InitError::Context)?;
        require!(
            ordinal < count,
            "there is no GPU {ordinal}, since the driver shows {count}\nhelp: they count from 0, after CUDA_VISIBLE_DEVICES"
        );
        Ok(Self::start(ordinal, None).map_err(InitError::Context)?)
    }

    /// # Safety
    /// The stream is live for as long as the result.
    pub unsafe fn on_stream(stream: Handle) -> Result<Self> {
        init()?;
        let (mut context, mut ordinal) = (Handle::NULL, 0);
        // SAFETY: as the caller promises, and the out-pointers are to locals.
        let found = unsafe {
            call!(cuStreamGetCtx(stream => Handle, &mut context => *mut Handle))
                .and_then(|()| call!(cuCtxSetCurrent(context => Handle)))
                .and_then(|()| call!(cuCtxGetDevice(&mut ordinal => *mut u32)))
        };
        let gpu =
            found.and_then(|()| Self::start(ordinal, Some(stream))).map_err(InitError::Context)?;
        require!(
            gpu.context.handle == context,
            "the stream is not in its GPU's primary context\nhelp: make it in that one, as CUDA's runtime and PyTorch do"
        );
        Ok(gpu)
    }

    /// # Safety
    /// The stream is of this GPU's context, and is live whenever the result is used.
    pub unsafe fn beside(&self, stream: Handle) -> Result<Self> {
        Ok(Self::start(self.ordinal, Some(stream)).map_err(InitError::Context)?)
    }

    fn start(ordinal: u32, foreign: Option<Handle>) -> Result<Self, DriverError> {
        let (mut device, mut name, mut handle, mut stream) =
            (0, [0; 256], Handle::NULL, foreign.unwrap_or(Handle::NULL));
        // SAFETY: the signatures are those of cuda.h, and the out-pointers are to locals of the sizes stated.
        unsafe {
            call!(cuDeviceGet(&mut device => *mut i32, ordinal => u32))?;
            call!(cuDeviceGetName(name.as_mut_ptr() => *mut u8, 255 => i32, device => i32))?;
            let capability = Attribute::CapabilityMajor.of(device)? * 10
                + Attribute::CapabilityMinor.of(device)?;
            call!(cuDevicePrimaryCtxRetain(&mut handle => *mut Handle, device => i32))?;
            let context = PrimaryContext { handle, device };
            call!(cuCtxSetCurrent(handle => Handle))?;
            if foreign.is_none() {
                call!(cuStreamCreateWithPriority(&mut stream => *mut Handle, NON_BLOCKING => u32, 0 => i32))?;
            }
            Ok(Self {
                ordinal,
                name: CStr::from_bytes_until_nul(&name)
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into(),
                capability,
                stream,
                owns_stream: foreign.is_none(),
                pool: Pool::of(device),
                context,
                #[cfg(feature = "cust")]
                context_for_cust: Default::default(),
            })
        }
    }

    /// Makes this GPU's context the thread's current one, and leaves it so.
    #[inline]
    pub fn enter(&self) -> Result<()> {
        // SAFETY: the context lives as long as `self`.
        self.explain("use the GPU", unsafe {
            call!(cuCtxSetCurrent(self.context.handle => Handle))
        })
    }

    /// Makes a call of the driver's, which is given the stream.
    #[inline]
    pub fn call(
        &self,
        doing: &'static str,
        call: impl FnOnce(Handle) -> Result<(), DriverError>,
    ) -> Result<()> {
        self.enter()?;
        self.explain(doing, call(self.stream))
    }

    #[inline]
    pub fn explain<T>(&self, doing: &'static str, outcome: Result<T, DriverError>) -> Result<T> {
        outcome.map_err(|error| self.error(doing, error))
    }

    /// A panic spoils the context, so it is the cause of whatever fails after it.
    #[cold]
    fn error(&self, doing: &'static str, error: DriverError) -> Error {
        let earlier = panic::of_context(self.context.handle).filter(|_| error.is_lasting());
        earlier.map_or(Error::Driver { doing, error }, |panic| Error::Panic(panic.into()))
    }

    /// [`Self::synchronize`] where nobody can be told of a fault. Returns whether there was none.
    pub fn wait_in_drop(&self) -> bool {
        faults::in_drop(|| self.synchronize().is_ok())
    }
}

impl Backend for Gpu {
    fn as_gpu(&self) -> Option<&Gpu> {
        Some(self)
    }

    fn place(&self) -> usize {
        self.context.handle.0.addr()
    }

    fn record(self: Arc<Self>, is_timed: bool) -> Result<Arc<dyn Marker>> {
        Ok(Arc::new(GpuEvent::record(self, is_timed)?))
    }

    fn wait(&self, marker: &dyn Marker) -> Result<()> {
        // Any other is the CPU's, and was reached as it was made.
        let Some(event) = (marker as &dyn Any).downcast_ref::<GpuEvent>() else { return Ok(()) };
        // SAFETY: the stream and the event are live.
        self.call("wait for an event", |stream| unsafe {
            call!(cuStreamWaitEvent(stream => Handle, event.handle => Handle, 0 => u32))
        })
    }

    fn new_stream(&self) -> Result<Arc<dyn Backend>> {
        Ok(Arc::new(Self::open(self.ordinal)?))
    }

    fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is live.
        self.call("finish the GPU's work", |stream| unsafe {
            call!(cuStreamSynchronize(stream => Handle))
        })
    }

    fn finished(self: Arc<Self>) -> Result<Finished> {
        self.enter()?;
        // SAFETY: the stream is live, and its context is current.
        let waiting = unsafe { finished::wait(self.stream) };
        Ok(Box::pin(async move { self.explain("finish the GPU's work", waiting.await) }))
    }

    fn set_limit(&self, limit: Limit, bytes: usize) -> Result<()> {
        self.call("set a limit", |_| {
            // SAFETY: it takes only numbers.
            unsafe { call!(cuCtxSetLimit(limit => Limit, bytes => usize)) }
                .and_then(|()| limits::chosen(limit))
        })
    }

    fn load(self: Arc<Self>, manifest: Option<Manifest>) -> Result<Arc<dyn Program>> {
        Ok(Arc::new(GpuProgram::load(self, manifest)?))
    }

    fn begin_capture(&self) -> Result<()> {
        // Relaxed, so that other streams may go on allocating meanwhile.
        const RELAXED: u32 = 2;
        // SAFETY: the stream is live.
        self.call("capture", |stream| unsafe {
            call!(cuStreamBeginCapture_v2(stream => Handle, RELAXED => u32))
        })
    }

    fn end_capture(self: Arc<Self>) -> Result<Replay> {
        let (mut graph, mut handle) = (Handle::NULL, Handle::NULL);
        // SAFETY: the out-pointers are to locals, and the graph is not used after it is destroyed.
        unsafe {
            self.call(
                "capture",
                |stream| call!(cuStreamEndCapture(stream => Handle, &mut graph => *mut Handle)),
            )?;
            let made = self.call("prepare the graph", |_| {
                call!(cuGraphInstantiateWithFlags(&mut handle => *mut Handle, graph => Handle, 0 => u64))
            });
            _ = call!(cuGraphDestroy(graph => Handle));
            made?;
        }
        let executable = ExecutableGraph { gpu: self, handle };
        Ok(Box::new(move || executable.launch()))
    }

    unsafe fn allocate(&self, layout: Layout, memory: Memory) -> Result<u64> {
        const PORTABLE: u32 = 1;
        let (mut address, bytes) = (0, layout.size());
        // SAFETY: the out-pointer is to a local, and the pool and the stream are live.
        self.call("make a buffer", |stream| unsafe {
            match (memory, &self.pool) {
                (Memory::Pinned, _) => call!(cuMemHostAlloc(&mut address => *mut u64, bytes => usize, PORTABLE => u32)),
                (Memory::Device, None) => call!(cuMemAlloc_v2(&mut address => *mut u64, bytes => usize)),
                (Memory::Device, Some(pool)) => call!(cuMemAllocFromPoolAsync(
                    &mut address => *mut u64, bytes => usize, pool.handle => Handle, stream => Handle
                )),
            }
        })?;
        Ok(address)
    }

    unsafe fn free(&self, address: u64, _: Layout, memory: Memory) {
        let is_pooled = memory == Memory::Device && self.pool.is_some();
        // If the wait fails, a kernel may still run, so the memory is left to the context.
        if is_pooled || self.wait_in_drop() {
            // SAFETY: as the caller promises, and it is freed after all work that could use it.
            let free = |stream| unsafe {
                match memory {
                    _ if is_pooled => call!(cuMemFreeAsync(address => u64, stream => Handle)),
                    Memory::Device => call!(cuMemFree_v2(address => u64)),
                    Memory::Pinned => call!(cuMemFreeHost(address => u64)),
                }
            };
            _ = faults::in_drop(|| self.call("free a buffer", free));
        }
    }

    unsafe fn write(&self, to: u64, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: as the caller promises.
        self.call("upload", |stream| unsafe {
            call!(cuMemcpyHtoDAsync_v2(to => u64, from => *const u8, bytes => usize, stream => Handle))
        })
    }

    unsafe fn read(&self, to: *mut u8, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: as the caller promises.
        self.call("download", |stream| unsafe {
            call!(cuMemcpyDtoHAsync_v2(to => *mut u8, from => u64, bytes => usize, stream => Handle))
        })
    }

    unsafe fn copy(&self, to: u64, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: as the caller promises. The driver tells from an address whose memory it is.
        self.call("copy", |stream| unsafe {
            call!(cuMemcpyAsync(to => u64, from => u64, bytes => usize, stream => Handle))
        })
    }

    unsafe fn set(&self, address: u64, pattern: &[u8], count: usize) -> Result<()> {
        // SAFETY: as the caller promises.
        self.call("fill a buffer", |stream| unsafe {
            match *pattern {
                [a] => call!(cuMemsetD8Async(address => u64, a => u8, count => usize, stream => Handle)),
                [a, b] => call!(cuMemsetD16Async(address => u64, u16::from_le_bytes([a, b]) => u16, count => usize, stream => Handle)),
                [a, b, c, d] => call!(cuMemsetD32Async(address => u64, u32::from_le_bytes([a, b, c, d]) => u32, count => usize, stream => Handle)),
                _ => unreachable!("a pattern has 1, 2 or 4 bytes"),
            }
        })
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GPU {} ({}, sm_{})", self.ordinal, self.name, self.capability)
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        if self.owns_stream {
            self.wait_in_drop();
            // SAFETY: it is not used again, and goes while its context is current.
            _ = unsafe { call!(cuStreamDestroy_v2(self.stream => Handle)) };
        }
    }
}

struct ExecutableGraph {
    gpu: Arc<Gpu>,
    handle: Handle,
}

impl ExecutableGraph {
    fn launch(&self) -> Result<()> {
        // SAFETY: the `Graph` keeps its buffers and modules, and their launches were checked.
        self.gpu.call("replay a graph", |stream| unsafe {
            call!(cuGraphLaunch(self.handle => Handle, stream => Handle))
        })
    }
}

impl Drop for ExecutableGraph {
    fn drop(&mut self) {
        // SAFETY: it is not used again, and the driver lets a running replay end first.
        let destroy = |_| unsafe { call!(cuGraphExecDestroy(self.handle => Handle)) };
        _ = faults::in_drop(|| self.gpu.call("free a graph", destroy));
    }
}
