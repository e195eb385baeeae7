use super::{
    Arguments, Error, Launch, Result,
    arguments::{Checks, MOST_PARAMS},
    error::require,
    gpu::Gpu,
    module::Loaded,
    shape::{Occupancy, volume},
};
use crate::{KernelPanic, LaunchError, launch};
use cuda_std::{
    cpu::{self, Fault, Shape},
    launcher::{Kernel, SafeKernel, Signature},
};
use cust::function::Function;
use std::{
    marker::PhantomData,
    ptr,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    thread,
};

/// More threads in a block seldom help, and leave more idle at the grid's end.
const LARGEST_CHOSEN_BLOCK: u32 = 256;
/// That of the GPUs with the most.
const MOST_SHARED_BYTES_ON_CPU: u32 = 227 << 10;

/// What `Launch::covering` chooses. More can run at once, and would only take more memory.
const COOPERATIVE_BLOCKS_ON_CPU: u32 = 16;
const LARGEST_PORTABLE_CLUSTER: u64 = 8;

/// Launches one kernel, on the device of the [`Module`](crate::Module) that gave it.
pub struct Launcher<K> {
    /// It borrows from `module`. `None` on the CPU.
    function: Option<Function<'static>>,
    module: Arc<Loaded>,
    /// For a launch with no dynamic shared memory.
    best_block: OnceLock<u32>,
    /// The most that the driver has been told to allow.
    shared_bytes: AtomicU32,
    kernel: PhantomData<fn() -> K>,
}

impl<K: Kernel> Launcher<K> {
    pub(super) fn new(module: Arc<Loaded>, name: &str) -> Result<Self> {
        let find = |(gpu, module): (&Gpu, &cust::module::Module)| {
            gpu.enter()?;
            let function = gpu.explain("find the kernel", module.get_function(name))?;
            // SAFETY: the launcher keeps the module, and lends the function for no longer than it lives.
            Ok::<_, Error>(unsafe {
                std::mem::transmute::<Function<'_>, Function<'static>>(function)
            })
        };
        let function = module.device.as_gpu().zip(module.module.as_ref()).map(find).transpose()?;
        Ok(Self {
            function,
            module,
            best_block: OnceLock::new(),
            shared_bytes: AtomicU32::new(0),
            kernel: PhantomData,
        })
    }

    /// Starts the kernel. `launch` is a count of elements or a [`Launch`], and `arguments` is a tuple with an
    /// [`Argument`](crate::Argument) for each parameter.
    ///
    /// On a GPU this returns at once, and a panic is the error of the next call that waits.
    #[inline]
    pub fn launch<F: Copy, P, A: Arguments<F, P>>(
        &self,
        launch: impl Into<Launch>,
        arguments: A,
    ) -> Result<()>
    where
        K: Signature<F> + SafeKernel,
    {
        // SAFETY: a safe kernel has no conditions.
        unsafe { self.launch_unsafe(launch, arguments) }
    }

    /// [`Self::launch`] for a kernel that is an `unsafe fn`. The arguments are checked all the same.
    ///
    /// # Safety
    /// The kernel's own conditions hold; in a capture, at every replay.
    #[inline]
    pub unsafe fn launch_unsafe<F: Copy, P, A: Arguments<F, P>>(
        &self,
        launch: impl Into<Launch>,
        arguments: A,
    ) -> Result<()>
    where
        K: Signature<F>,
    {
        let (launch, device) = (launch.into(), &self.module.device);
        self.allow_shared(launch.shared_bytes)?;
        let shape = launch.resolve(K::NAME, &K::BOUNDS, self)?;
        let mut recording = device.recording();
        let is_captured = recording.owner.is_some();
        // It could neither run now, since the stream is capturing, nor become a part of someone else's graph.
        require!(
            recording.owner.is_none_or(|owner| owner == thread::current().id()),
            "cannot launch `{}` while another thread is capturing on this device\nhelp: give each thread a stream of its own, with `new_stream`",
            K::NAME
        );
        let mut checks = Checks {
            device,
            kernel: K::NAME,
            is_one_thread: shape.grid == [1; 3] && shape.block == [1; 3],
            held: is_captured.then_some(&mut recording.held),
        };
        let lowered = arguments.lower(&mut checks)?;
        if is_captured {
            recording.held.push(self.module.clone());
        }

        let Some((gpu, function)) = device.as_gpu().zip(self.function.as_ref()) else {
            // SAFETY: `F` is a function pointer, and the caller answers for the kernel's conditions.
            let kernel: usize = unsafe { std::mem::transmute_copy(&K::on_host()) };
            let (module, call) =
                (self.module.clone(), A::call as unsafe fn(*const (), &A::Lowered));
            let step = on_cpu(K::NAME, module, shape, kernel, lowered, call)?;
            if is_captured {
                recording.steps.push(Box::new(step));
                return Ok(());
            }
            drop(recording);
            return step();
        };
        let (mut addresses, mut count) = ([ptr::null_mut(); MOST_PARAMS], 0);
        A::addresses(&lowered, |address| {
            addresses[count] = address;
            count += 1;
        });
        gpu.enter()?;
        // SAFETY: the arguments are the kernel's, laid out alike on both sides, in buffers of this stream.
        let launched = unsafe {
            launch::with_shape(function, shape, launch.has_cluster(), &gpu.stream, &mut addresses)
        };
        explain(gpu, "launch", launched)
    }

    /// For `cust::launch!` and its questions about registers and occupancy. `None` on the CPU.
    pub fn as_cust(&self) -> Option<&Function<'_>> {
        self.function.as_ref()
    }

    #[inline]
    fn allow_shared(&self, bytes: u32) -> Result<()> {
        if bytes <= self.shared_bytes.load(Relaxed) {
            return Ok(());
        }
        let Some((gpu, function)) = self.on_gpu() else {
            let most = MOST_SHARED_BYTES_ON_CPU;
            return if bytes <= most {
                Ok(())
            } else {
                Err(LaunchError::TooMuchSharedMemory { bytes, most }.into())
            };
        };
        gpu.enter()?;
        // All that there is, since the limit is the function's, and other launchers share it.
        let most = launch::most_dynamic_shared(function)?;
        crate::allow_dynamic_shared(function, bytes.max(most))?;
        self.shared_bytes.store(most, Relaxed);
        Ok(())
    }

    fn on_gpu(&self) -> Option<(&Gpu, &Function<'_>)> {
        self.module.device.as_gpu().zip(self.function.as_ref())
    }
}

impl<K: Kernel> Occupancy for Launcher<K> {
    #[inline]
    fn best_block(&self, shared_bytes: u32) -> Result<u32> {
        if let Some(&known) = self.best_block.get().filter(|_| shared_bytes == 0) {
            return Ok(known);
        }
        let most = if K::BOUNDS.max_threads == 0 {
            LARGEST_CHOSEN_BLOCK
        } else {
            LARGEST_CHOSEN_BLOCK.min(K::BOUNDS.max_threads as u32)
        };
        let Some((gpu, function)) = self.on_gpu() else { return Ok(most) };
        gpu.enter()?;
        let (_, best) = gpu.explain(
            "choose a block size",
            function.suggested_launch_configuration(shared_bytes as usize, most.into()),
        )?;
        if shared_bytes == 0 {
            _ = self.best_block.set(best.max(1));
        }
        Ok(best.max(1))
    }

    fn resident_blocks(&self, shape: Shape) -> Result<u32> {
        let Some((gpu, function)) = self.on_gpu() else { return Ok(COOPERATIVE_BLOCKS_ON_CPU) };
        gpu.enter()?;
        explain(gpu, "count the resident blocks", launch::resident_blocks_of(function, shape))
    }

    fn allow_cluster(&self, blocks: u64) -> Result<()> {
        let Some((gpu, function)) = self.on_gpu() else { return Ok(()) };
        require!(
            gpu.capability >= 90,
            "clusters need sm_90, and this is {}\nhelp: launch without one",
            self.module.device
        );
        if blocks > LARGEST_PORTABLE_CLUSTER {
            gpu.enter()?;
            gpu.explain("allow a large cluster", launch::allow_large_clusters(function))?;
        }
        Ok(())
    }
}

#[inline]
fn explain<T>(gpu: &Gpu, doing: &'static str, outcome: Result<T, LaunchError>) -> Result<T> {
    match outcome {
        Err(LaunchError::Driver(error)) => gpu.explain(doing, Err(error)),
        other => Ok(other?),
    }
}

/// The launch, ready to run. `call` with `kernel` and `lowered` is sound for as long as the buffers live.
fn on_cpu<L: Send + Sync + 'static>(
    name: &'static str,
    module: Arc<Loaded>,
    shape: Shape,
    kernel: usize,
    lowered: L,
    call: unsafe fn(*const (), &L),
) -> Result<impl Fn() -> Result<()> + Send + Sync + 'static> {
    let (blocks, most) = (volume(shape.grid), cpu::resident_blocks(volume(shape.block) as u32));
    if shape.is_cooperative && blocks > most.into() {
        return Err(LaunchError::TooManyBlocks { blocks, most }.into());
    }
    Ok(move || {
        let _turn = module.device.cpu_turn();
        // SAFETY: the launch's borrows, or else the graph, keep the buffers, and it is our turn at them.
        let thread = || unsafe { call(ptr::with_exposed_provenance(kernel), &lowered) };
        cpu::run(shape, module.constants(), &mut module.statics(), &thread).map_err(|fault| {
            match fault {
                Fault::Stuck(report) => Error::Stuck { kernel: name, report },
                Fault::Panic { message, place, position } => {
                    let (file, line, column) = place.unwrap_or_default();
                    Error::Panic(
                        KernelPanic {
                            message,
                            file,
                            line,
                            column,
                            block: position.block,
                            thread: position.thread,
                        }
                        .into(),
                    )
                }
            }
        })
    })
}
