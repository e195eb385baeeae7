use super::{
    Error, Graph, Image, Module, Result,
    error::require,
    gpu::Gpu,
    graph::{Held, Recording},
};
use crate::runtime::limits;
use cust::{context::Context, stream::Stream, sys};
use std::{
    env, fmt,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

/// The variable that overrides [`Device::auto`].
const SETTING: &str = "WARPKILN_DEVICE";

/// Where kernels run: one stream on a GPU, or the CPU. Clones are the same stream.
///
/// Launches return at once and run in order. A download waits for them, and reports their faults.
#[derive(Clone)]
pub struct Device(Arc<Inner>);

struct Inner {
    gpu: Option<Gpu>,
    /// On the CPU this stands for the stream: whoever touches a buffer's bytes holds it.
    turn: Mutex<()>,
    is_capturing: AtomicBool,
    recording: Mutex<Recording>,
}

impl Device {
    /// The GPU of that number, counted from 0. It is never the CPU.
    pub fn gpu(ordinal: u32) -> Result<Self> {
        Ok(Self::with(Some(Gpu::open(ordinal)?)))
    }

    /// How many GPUs there are; 0 on a machine with none. A driver that is there and broken is an error.
    pub fn gpu_count() -> Result<u32> {
        match crate::init() {
            Err(error) if error.is_no_gpu() => Ok(0),
            started => Ok(started.and_then(|()| {
                cust::device::Device::num_devices().map_err(crate::InitError::from_cust)
            })?),
        }
    }

    /// Runs kernels on the calling thread, one GPU thread at a time. It is for tests and debuggers.
    pub fn cpu() -> Self {
        Self::with(None)
    }

    /// The first GPU, or the CPU if the machine has none, or what `WARPKILN_DEVICE` names: `cpu`, `gpu` or a
    /// GPU's number. It says on standard error which it took.
    pub fn auto() -> Result<Self> {
        let wanted =
            env::var_os(SETTING).unwrap_or_default().to_string_lossy().trim().to_ascii_lowercase();
        let (device, reason) = match &*wanted {
            "" | "auto" if Self::gpu_count()? == 0 => {
                (Self::cpu(), ", since there is no GPU".into())
            }
            "" | "auto" => (Self::gpu(0)?, String::new()),
            named => {
                let device = match (named, named.parse()) {
                    ("cpu", _) => Self::cpu(),
                    ("gpu", _) => Self::gpu(0)?,
                    (_, Ok(ordinal)) => Self::gpu(ordinal)?,
                    _ => {
                        return Err(Error::Misuse(format!(
                            "{SETTING} is `{wanted}`\nhelp: set it to `cpu`, `gpu`, `auto` or a GPU's number"
                        )));
                    }
                };
                (device, format!(", as {SETTING} says"))
            }
        };
        eprintln!("warpkiln: running on {device}{reason}");
        Ok(device)
    }

    /// Another stream on the same GPU, whose work may overlap this one's. It has buffers and modules of its
    /// own; [`Buffer::copy_from_buffer`](crate::Buffer::copy_from_buffer) goes between them.
    pub fn new_stream(&self) -> Result<Self> {
        self.as_gpu().map_or(Ok(Self::cpu()), |gpu| Self::gpu(gpu.ordinal))
    }

    /// Whether it is the CPU.
    pub fn is_cpu(&self) -> bool {
        self.0.gpu.is_none()
    }

    /// The GPU's compute capability without its dot, as 90.
    pub fn capability(&self) -> Option<u32> {
        self.as_gpu().map(|gpu| gpu.capability)
    }

    /// Loads a module that [`include_kernels!`](crate::include_kernels) embedded: the machine code that suits
    /// the GPU best, or else the PTX. It raises the GPU's stack and heap to what the module needs.
    pub fn load<I: Image>(&self) -> Result<Module<I>> {
        self.refuse_in_capture("load a module")?;
        Module::load(self)
    }

    /// Sets each thread's stack, for all streams of this GPU. Kernels that recurse or call through pointers get
    /// this much, and modules that are loaded later leave it as it is. On the CPU it does nothing.
    ///
    /// The driver reserves it for every thread that the GPU can hold, which on an H100 is 270,336.
    pub fn set_stack_size(&self, bytes: usize) -> Result<()> {
        self.set_limit(
            limits::STACK,
            bytes,
            "each thread a stack",
            "use less; the most is 512 KiB, and the GPU's memory must hold one for each thread",
        )
    }

    /// Likewise sets the heap that all threads share. It cannot change once a kernel has used it.
    pub fn set_heap_size(&self, bytes: usize) -> Result<()> {
        self.set_limit(limits::HEAP, bytes, "the kernels a heap", "set it before the first launch of a kernel that allocates, to less than the GPU's free memory")
    }

    fn set_limit(&self, limit: sys::CUlimit, bytes: usize, what: &str, help: &str) -> Result<()> {
        self.synchronize()?;
        // SAFETY: it takes only numbers.
        let set =
            |gpu: &Gpu| gpu.call("set a limit", |_| unsafe { sys::cuCtxSetLimit(limit, bytes) });
        self.as_gpu().map_or(Ok(()), set).map_err(|error| match error {
            Error::Driver { error, .. } if !error.is_lasting() => {
                Error::Misuse(format!("cannot give {what} of {bytes} bytes: {error}\nhelp: {help}"))
            }
            other => other,
        })
    }

    /// Waits for everything launched so far, and reports its faults.
    pub fn synchronize(&self) -> Result<()> {
        self.refuse_in_capture("wait")?;
        self.as_gpu().map_or(Ok(()), Gpu::synchronize)
    }

    /// [`Self::synchronize`] for async code, with any executor. It covers what was launched before this call.
    pub fn finished(&self) -> impl Future<Output = Result<()>> + Send + use<> {
        let start = |gpu: &Gpu| gpu.enter().map(|()| crate::finished::wait(&gpu.stream));
        let started =
            self.refuse_in_capture("wait").and_then(|()| self.as_gpu().map(start).transpose());
        let device = self.clone();
        async move {
            let Some((finished, gpu)) = started?.zip(device.as_gpu()) else { return Ok(()) };
            gpu.explain("finish the GPU's work", finished.await)
        }
    }

    /// Records the launches that `work` makes on this device, without running them. The graph then replays
    /// them all for the price of about one. It keeps their buffers alive.
    ///
    /// Meanwhile the device takes only launches, and only from this thread. Other streams are not affected.
    pub fn capture(&self, work: impl FnOnce() -> Result<()>) -> Result<Graph> {
        require!(
            !self.0.is_capturing.swap(true, Ordering::AcqRel),
            "a capture cannot start within another\nhelp: capture the inner launches directly"
        );
        Graph::capture(self, work)
    }

    /// For other libraries: the context, which this makes current, and the stream. Work that they put in that
    /// stream is in order with this device's own. `None` on the CPU.
    pub fn as_cust(&self) -> Result<Option<(&Context, &Stream)>> {
        self.as_gpu().map(|gpu| gpu.enter().map(|()| (&gpu.context, &*gpu.stream))).transpose()
    }

    fn with(gpu: Option<Gpu>) -> Self {
        let (turn, is_capturing, recording) = Default::default();
        Self(Arc::new(Inner { gpu, turn, is_capturing, recording }))
    }

    #[inline]
    pub(super) fn as_gpu(&self) -> Option<&Gpu> {
        self.0.gpu.as_ref()
    }

    #[inline]
    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(super) fn cpu_turn(&self) -> MutexGuard<'_, ()> {
        self.0.turn.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub(super) fn is_capturing(&self) -> bool {
        self.0.is_capturing.load(Ordering::Acquire)
    }

    /// A launch holds this from deciding whether it is captured until it is in the stream, so that no capture
    /// can take it in without its buffers.
    #[inline]
    pub(super) fn recording(&self) -> MutexGuard<'_, Recording> {
        self.0.recording.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn end_capture(&self) {
        self.0.is_capturing.store(false, Ordering::Release);
    }

    /// Keeps something until the capture's graph is dropped, if there is a capture. Otherwise returns it.
    pub(super) fn hold_in_capture<T: Send + Sync + 'static>(&self, value: T) -> Option<T> {
        if !self.is_capturing() {
            return Some(value);
        }
        self.recording().held.push(Arc::new(value) as Held);
        None
    }

    pub(super) fn refuse_in_capture(&self, doing: &str) -> Result<()> {
        require!(
            !self.is_capturing(),
            "cannot {doing} while the device is capturing\nhelp: do that before `capture` or after it; a capture takes only launches"
        );
        Ok(())
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.as_gpu() {
            Some(Gpu { ordinal, name, capability, .. }) => {
                write!(f, "GPU {ordinal} ({name}, sm_{capability})")
            }
            None => f.write_str("the CPU"),
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
