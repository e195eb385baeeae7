//! One stream on one GPU, which every call goes through.

mod entry;
mod program;

pub use program::GpuProgram;

use super::{Backend, Finished, Program, Replay};
use crate::{
    calls::{
        DriverError,
        init::{InitError, init},
        status,
    },
    error::{Error, Result, require},
    on_cust::finished,
    runtime::{faults, panic},
};
use cust::{
    context::Context,
    device::{Device, DeviceAttribute},
    stream::{Stream, StreamFlags},
    sys::{self, CUresult},
};
use std::{alloc::Layout, fmt, mem::ManuallyDrop, ptr, sync::Arc};
use warpkiln_abi::manifest::Manifest;

pub struct Gpu {
    pub ordinal: u32,
    pub name: String,
    /// Without its dot, as 90.
    pub capability: u32,
    pub stream: ManuallyDrop<Stream>,
    pub context: Context,
}

impl Gpu {
    pub fn open(ordinal: u32) -> Result<Self> {
        init()?;
        let count = Device::num_devices().map_err(InitError::from_cust)?;
        require!(
            ordinal < count,
            "there is no GPU {ordinal}, since the driver shows {count}\nhelp: they count from 0, after CUDA_VISIBLE_DEVICES"
        );
        let open = || {
            let device = Device::get_device(ordinal)?;
            let part = |attribute| device.get_attribute(attribute).map(|number| number as u32);
            let capability = part(DeviceAttribute::ComputeCapabilityMajor)? * 10
                + part(DeviceAttribute::ComputeCapabilityMinor)?;
            let context = Context::new(device)?;
            let stream = ManuallyDrop::new(Stream::new(StreamFlags::NON_BLOCKING, None)?);
            Ok(Self { ordinal, name: device.name()?, capability, stream, context })
        };
        Ok(open().map_err(InitError::from_cust)?)
    }

    /// Makes this GPU's context the thread's current one, and leaves it so.
    #[inline]
    pub fn enter(&self) -> Result<()> {
        // SAFETY: the context lives as long as `self`.
        self.explain(
            "use the GPU",
            status::check(unsafe { sys::cuCtxSetCurrent(self.context.as_raw()) }),
        )
    }

    /// Makes a call of the driver's, which is given the stream.
    #[inline]
    pub fn call(
        &self,
        doing: &'static str,
        call: impl FnOnce(sys::CUstream) -> CUresult,
    ) -> Result<()> {
        self.enter()?;
        self.explain(doing, status::check(call(self.stream.as_inner())))
    }

    #[inline]
    pub fn explain<T>(
        &self,
        doing: &'static str,
        outcome: Result<T, impl Into<DriverError>>,
    ) -> Result<T> {
        outcome.map_err(|error| self.error(doing, error.into()))
    }

    /// A panic spoils the context, so it is the cause of whatever fails after it.
    #[cold]
    fn error(&self, doing: &'static str, error: DriverError) -> Error {
        let earlier =
            panic::of_context(self.context.as_raw().addr()).filter(|_| error.is_lasting());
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

    fn new_stream(&self) -> Result<Arc<dyn Backend>> {
        Ok(Arc::new(Self::open(self.ordinal)?))
    }

    fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is live.
        self.call("finish the GPU's work", |stream| unsafe { sys::cuStreamSynchronize(stream) })
    }

    fn finished(self: Arc<Self>) -> Result<Finished> {
        self.enter()?;
        let waiting = finished::wait(&self.stream);
        Ok(Box::pin(async move { self.explain("finish the GPU's work", waiting.await) }))
    }

    fn set_limit(&self, limit: sys::CUlimit, bytes: usize) -> Result<()> {
        // SAFETY: it takes only numbers.
        self.call("set a limit", |_| unsafe { sys::cuCtxSetLimit(limit, bytes) })
    }

    fn load(self: Arc<Self>, manifest: Option<Manifest>) -> Result<Arc<dyn Program>> {
        Ok(Arc::new(GpuProgram::load(self, manifest)?))
    }

    fn begin_capture(&self) -> Result<()> {
        // Relaxed, so that other streams may go on allocating meanwhile.
        let mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
        // SAFETY: the stream is live.
        self.call("capture", |stream| unsafe { sys::cuStreamBeginCapture_v2(stream, mode) })
    }

    fn end_capture(self: Arc<Self>) -> Result<Replay> {
        let (mut graph, mut handle) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the out-pointers are to locals, and the graph is not used after it is destroyed.
        unsafe {
            self.call("capture", |stream| sys::cuStreamEndCapture(stream, &mut graph))?;
            let made = self.call("prepare the graph", |_| {
                sys::cuGraphInstantiateWithFlags(&mut handle, graph, 0)
            });
            sys::cuGraphDestroy(graph);
            made?;
        }
        let executable = ExecutableGraph { gpu: self, handle };
        Ok(Box::new(move || executable.launch()))
    }

    unsafe fn allocate(&self, layout: Layout) -> Result<u64> {
        let mut address = 0;
        // SAFETY: the out-pointer is to a local.
        self.call("make a buffer", |_| unsafe { sys::cuMemAlloc_v2(&mut address, layout.size()) })?;
        Ok(address)
    }

    unsafe fn free(&self, address: u64, _: Layout) {
        // If the wait fails, a kernel may still run, so the memory is left to the context.
        if self.wait_in_drop() {
            // SAFETY: as the caller promises, and no launch that could use it is left.
            _ = self.call("free a buffer", |_| unsafe { sys::cuMemFree_v2(address) });
        }
    }

    unsafe fn write(&self, to: u64, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: as the caller promises. The wait is for memory that is pinned, which the driver reads later.
        self.call("upload", |stream| unsafe {
            sys::cuMemcpyHtoDAsync_v2(to, from.cast(), bytes, stream)
        })?;
        self.synchronize()
    }

    unsafe fn read(&self, to: *mut u8, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: as the caller promises, and the copy ends before this returns.
        self.call("download", |stream| unsafe {
            sys::cuMemcpyDtoHAsync_v2(to.cast(), from, bytes, stream)
        })?;
        self.synchronize()
    }

    unsafe fn zero(&self, address: u64, bytes: usize) -> Result<()> {
        // SAFETY: as the caller promises.
        self.call("clear a buffer", |stream| unsafe {
            sys::cuMemsetD8Async(address, 0, bytes, stream)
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
        self.wait_in_drop();
        // SAFETY: it is not used again, and goes while its context is current.
        unsafe { ManuallyDrop::drop(&mut self.stream) }
    }
}

struct ExecutableGraph {
    gpu: Arc<Gpu>,
    handle: sys::CUgraphExec,
}

// SAFETY: the driver's handle may be used from any thread, and `Graph::launch` takes one call at a time.
unsafe impl Send for ExecutableGraph {}
// SAFETY: likewise.
unsafe impl Sync for ExecutableGraph {}

impl ExecutableGraph {
    fn launch(&self) -> Result<()> {
        // SAFETY: the `Graph` keeps its buffers and modules, and their launches were checked.
        self.gpu.call("replay a graph", |stream| unsafe { sys::cuGraphLaunch(self.handle, stream) })
    }
}

impl Drop for ExecutableGraph {
    fn drop(&mut self) {
        // SAFETY: it is not used again, and the driver lets a running replay end first.
        let destroy = |_| unsafe { sys::cuGraphExecDestroy(self.handle) };
        _ = faults::in_drop(|| self.gpu.call("free a graph", destroy));
    }
}
