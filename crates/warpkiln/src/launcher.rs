use crate::{
    arguments::{Arguments, Checks},
    backend::{Call, Entry, MOST_PARAMS, Program},
    device::Device,
    error::{Result, require},
    launch::Launch,
};
use cuda_std::{
    executor::Statics,
    launcher::{Kernel, SafeKernel, Signature},
};
use std::{ffi::c_void, marker::PhantomData, ptr, sync::Arc, thread};

/// A module on its device, which its launchers and graphs share.
pub struct Loaded {
    pub device: Device,
    pub program: Arc<dyn Program>,
}

impl Loaded {
    pub fn new(device: &Device, program: Arc<dyn Program>) -> Arc<Self> {
        Arc::new(Self { device: device.clone(), program })
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // Unloading waits for its kernels, which nothing can do in a capture.
        self.device.hold_in_capture(self.program.clone());
    }
}

/// Launches one kernel, on the device of the [`Module`](crate::Module) that gave it.
pub struct Launcher<K> {
    /// First, so that its share of the program is never the last.
    pub(crate) entry: Box<dyn Entry>,
    module: Arc<Loaded>,
    kernel: PhantomData<fn() -> K>,
}

impl<K: Kernel> Launcher<K> {
    pub(crate) fn new(module: Arc<Loaded>, name: &'static str, statics: Statics) -> Result<Self> {
        Ok(Self {
            entry: module.program.clone().entry(name, statics)?,
            module,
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
        self.entry.allow_shared(launch.shared_bytes)?;
        let shape = launch.resolve(K::NAME, &K::BOUNDS, &*self.entry)?;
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

        // SAFETY: `F` is a function pointer, and the caller answers for the kernel's conditions.
        let on_host = unsafe { std::mem::transmute_copy(&K::on_host()) };
        let call = TypedCall::<F, P, A> { on_host, lowered, types: PhantomData };
        // SAFETY: the arguments are the kernel's, laid out alike on both sides, in buffers of this stream. The
        // launch's borrows, or else the graph, keep those.
        unsafe { self.entry.launch(shape, launch.has_cluster(), &call) }
    }
}

struct TypedCall<F, P, A: Arguments<F, P>> {
    /// The address of an `F`.
    on_host: usize,
    lowered: A::Lowered,
    types: PhantomData<(F, P)>,
}

impl<F, P, A: Arguments<F, P>> Call for TypedCall<F, P, A> {
    fn addresses(&self, addresses: &mut [*mut c_void; MOST_PARAMS]) {
        let mut places = addresses.iter_mut();
        A::addresses(&self.lowered, |address| {
            *places.next().expect("there is room for all") = address
        });
    }

    unsafe fn on_host(&self) -> Box<dyn Fn() + Send + Sync> {
        /// Apart, so that the closure does not have the lifetimes of the arguments' types.
        unsafe fn bind<L: Send + Sync + 'static>(
            call: unsafe fn(*const (), &L),
            kernel: usize,
            lowered: L,
        ) -> Box<dyn Fn() + Send + Sync> {
            // SAFETY: as the caller of `on_host` promises.
            Box::new(move || unsafe { call(ptr::with_exposed_provenance(kernel), &lowered) })
        }
        // SAFETY: likewise.
        unsafe { bind(A::call, self.on_host, self.lowered) }
    }
}
