use crate::{
    backend::{Backend, gpu::Gpu},
    calls::{
        Handle,
        init::{InitError, init},
    },
    error::{Error, Result},
    on_use::OnUse,
    runtime::{attributes, call, current_context, limits},
    stream::{Stream, Work},
};
use cuda_std::cpu_settings::CpuSettings;
use std::{env, ffi::c_void, fmt, sync::Arc};

/// The variable that overrides [`Device::auto`].
const SETTING: &str = "WARPKILN_DEVICE";

/// Where kernels run: one stream on a GPU, or the CPU. Clones are the same stream.
///
/// Each kernel is a method of it, in a crate that has [`compile_kernels!`](crate::compile_kernels).
/// Launches return at once and run in order. A download waits for them, and reports their faults.
#[derive(Clone)]
pub struct Device(pub(crate) Arc<Stream>, pub(crate) Arc<OnUse>);

impl Device {
    /// The GPU of that number, counted from 0. It is never the CPU.
    pub fn gpu(ordinal: u32) -> Result<Self> {
        Ok(Self::of(Arc::new(Gpu::open(ordinal)?)))
    }

    /// How many GPUs there are; 0 on a machine with none. A driver that is there and broken is an error.
    pub fn gpu_count() -> Result<u32> {
        match init() {
            Err(error) if error.is_no_gpu() => Ok(0),
            started => {
                Ok(started.and_then(|()| attributes::device_count().map_err(InitError::Context))?)
            }
        }
    }

    /// A device that puts its work into another library's `CUstream`, in order with that library's own.
    ///
    /// # Safety
    /// The stream outlives the device, and all that is made from the device or used on it.
    pub unsafe fn from_stream(stream: *mut c_void) -> Result<Self> {
        // SAFETY: as the caller promises.
        Ok(Self::of(Arc::new(unsafe { Gpu::on_stream(Handle(stream)) }?)))
    }

    /// [`Self::from_stream`] for a stream of this GPU. The two devices share the kernels that they have loaded, and the
    /// null stream is this GPU's default one.
    ///
    /// # Safety
    /// As for that, and the stream is in this GPU's primary context.
    pub unsafe fn on_stream(&self, stream: *mut c_void) -> Result<Self> {
        let gpu = self.as_gpu().ok_or_else(|| {
            Error::Misuse("the CPU has no `CUstream`\nhelp: call `new_stream`".into())
        })?;
        // SAFETY: as the caller promises.
        Ok(Self(Stream::new(Arc::new(unsafe { gpu.beside(Handle(stream)) }?)), self.1.clone()))
    }

    /// Each call of a device makes its GPU the thread's current one. This undoes that after `work`, for a library that
    /// goes by the current one, as CUDA's runtime does.
    pub fn keeping_current_context<T>(work: impl FnOnce() -> T) -> T {
        let (before, result) = (current_context(), work());
        if before != Handle::NULL && before != current_context() {
            // SAFETY: it was current a moment ago.
            _ = unsafe { call!(cuCtxSetCurrent(before => Handle)) };
        }
        result
    }

    /// Runs kernels on the host's cores, and reports their races. It is for tests and debuggers.
    pub fn cpu() -> Self {
        Self::cpu_with(|_| {})
    }

    /// [`Self::cpu`] with other settings, as in `Device::cpu_with(|cpu| cpu.threads = 1)`.
    pub fn cpu_with(change: impl FnOnce(&mut CpuSettings)) -> Self {
        let mut settings = CpuSettings::default();
        change(&mut settings);
        #[cfg(target_os = "cuda")]
        unreachable!("a kernel cannot make a device");
        #[cfg(not(target_os = "cuda"))]
        Self::of(Arc::new(crate::backend::cpu::Cpu::new(settings)))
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

    /// Another stream on the same GPU, whose work may overlap this one's. Both can use the same buffers and modules.
    /// Where one writes what the other uses, the work happens in the order of the calls.
    pub fn new_stream(&self) -> Result<Self> {
        Ok(Self(Stream::new(self.backend().new_stream()?), self.1.clone()))
    }

    /// Whether it is the CPU.
    pub fn is_cpu(&self) -> bool {
        self.as_gpu().is_none()
    }

    /// The GPU's compute capability without its dot, as 90.
    pub fn capability(&self) -> Option<u32> {
        self.as_gpu().map(|gpu| gpu.capability)
    }

    /// How many multiprocessors the GPU has, for sizing a grid that fills it. The CPU counts as one.
    pub fn multiprocessors(&self) -> Result<u32> {
        self.as_gpu().map_or(Ok(1), |gpu| {
            let count = attributes::Attribute::Multiprocessors.of(gpu.ordinal as i32);
            gpu.explain("count the multiprocessors", count)
        })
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

    fn set_limit(&self, limit: limits::Limit, bytes: usize, what: &str, help: &str) -> Result<()> {
        self.synchronize()?;
        self.backend().set_limit(limit, bytes).map_err(|error| match error {
            Error::Driver { error, .. } if !error.is_lasting() => {
                Error::Misuse(format!("cannot give {what} of {bytes} bytes: {error}\nhelp: {help}"))
            }
            other => other,
        })
    }

    /// Waits for everything launched so far, and reports its faults.
    pub fn synchronize(&self) -> Result<()> {
        self.refuse_in_capture("wait")?;
        self.backend().synchronize()
    }

    /// [`Self::synchronize`] for async code, with any executor. It covers what was launched before this call.
    pub fn finished(&self) -> impl Future<Output = Result<()>> + Send + use<> {
        let started =
            self.refuse_in_capture("wait").and_then(|()| self.backend().clone().finished());
        async move { started?.await }
    }

    fn of(backend: Arc<dyn Backend>) -> Self {
        Self(Stream::new(backend), Arc::default())
    }

    #[inline]
    pub(crate) fn backend(&self) -> &Arc<dyn Backend> {
        &self.0.backend
    }

    pub(crate) fn as_gpu(&self) -> Option<&Gpu> {
        self.backend().as_gpu()
    }

    /// Whether both are streams of one GPU, or of one CPU executor.
    #[inline]
    pub(crate) fn shares_memory_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.backend().place() == other.backend().place()
    }

    /// If this stream is capturing, another for what has to happen at once.
    pub(crate) fn outside_capture(&self) -> Result<Option<Self>> {
        self.0.is_capturing().then(|| self.new_stream()).transpose()
    }

    pub(crate) fn refuse_in_capture(&self, doing: &str) -> Result<()> {
        self.0.submit(Work::Immediate(doing), &[], || Ok(()))
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.backend().fmt(f)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
