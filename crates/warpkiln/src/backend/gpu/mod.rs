//! One stream on one GPU, which every call goes through.

mod entry;
mod program;

#[cfg(feature = "cust")]
pub use entry::GpuEntry;
pub use program::GpuProgram;

use super::{Backend, Finished, Program, Replay};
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
use std::{alloc::Layout, ffi::CStr, fmt, sync::Arc};
use warpkiln_abi::manifest::Manifest;

pub struct Gpu {
    pub ordinal: u32,
    pub name: String,
    /// Without its dot, as 90.
    pub capability: u32,
    pub stream: Handle,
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
        Ok(Self::start(ordinal).map_err(InitError::Context)?)
    }

    fn start(ordinal: u32) -> Result<Self, DriverError> {
        let (mut device, mut name, mut handle, mut stream) =
            (0, [0; 256], Handle::NULL, Handle::NULL);
        // SAFETY: the signatures are those of cuda.h, and the out-pointers are to locals of the sizes stated.
        unsafe {
            call!(cuDeviceGet(&mut device => *mut i32, ordinal => u32))?;
            call!(cuDeviceGetName(name.as_mut_ptr() => *mut u8, 255 => i32, device => i32))?;
            let capability = Attribute::CapabilityMajor.of(device)? * 10
                + Attribute::CapabilityMinor.of(device)?;
            call!(cuDevicePrimaryCtxRetain(&mut handle => *mut Handle, device => i32))?;
            let context = PrimaryContext { handle, device };
            call!(cuCtxSetCurrent(handle => Handle))?;
            call!(cuStreamCreateWithPriority(&mut stream => *mut Handle, NON_BLOCKING => u32, 0 => i32))?;
            Ok(Self {
                ordinal,
                name: CStr::from_bytes_until_nul(&name)
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into(),
                capability,
                stream,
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

    unsafe fn allocate(&self, layout: Layout) -> Result<u64> {
        let mut address = 0;
        // SAFETY: the out-pointer is to a local.
        self.call("make a buffer", |_| unsafe {
            call!(cuMemAlloc_v2(&mut address => *mut u64, layout.size() => usize))
        })?;
        Ok(address)
    }

    unsafe fn free(&self, address: u64, _: Layout) {
        // If the wait fails, a kernel may still run, so the memory is left to the context.
        if self.wait_in_drop() {
            // SAFETY: as the caller promises, and no launch that could use it is left.
            _ = self.call("free a buffer", |_| unsafe { call!(cuMemFree_v2(address => u64)) });
        }
    }

    unsafe fn write(&self, to: u64, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: as the caller promises. The wait is for memory that is pinned, which the driver reads later.
        self.call("upload", |stream| unsafe {
            call!(cuMemcpyHtoDAsync_v2(to => u64, from => *const u8, bytes => usize, stream => Handle))
        })?;
        self.synchronize()
    }

    unsafe fn read(&self, to: *mut u8, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: as the caller promises, and the copy ends before this returns.
        self.call("download", |stream| unsafe {
            call!(cuMemcpyDtoHAsync_v2(to => *mut u8, from => u64, bytes => usize, stream => Handle))
        })?;
        self.synchronize()
    }

    unsafe fn zero(&self, address: u64, bytes: usize) -> Result<()> {
        // SAFETY: as the caller promises.
        self.call("clear a buffer", |stream| unsafe {
            call!(cuMemsetD8Async(address => u64, 0 => u8, bytes => usize, stream => Handle))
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
        _ = unsafe { call!(cuStreamDestroy_v2(self.stream => Handle)) };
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
