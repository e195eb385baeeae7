use crate::{
    arguments::{Arguments, Checks},
    backend::{Call, Entry, MOST_PARAMS, Program},
    device::Device,
    error::{Result, require},
    launch::Launch,
    runtime::lock,
    stream::{Claim, Resource, Uses, Work},
};
use cuda_std::{
    executor::Statics,
    launcher::{Kernel, SafeKernel, Signature},
};
use std::{
    any::TypeId,
    collections::HashMap,
    ffi::c_void,
    marker::PhantomData,
    mem::ManuallyDrop,
    ptr,
    sync::{Arc, Mutex},
};

/// A module on its GPU, which its launchers and graphs share.
pub struct Loaded {
    /// The stream that loaded it.
    pub device: Device,
    pub program: ManuallyDrop<Arc<dyn Program>>,
    entries: Mutex<HashMap<TypeId, Arc<dyn Entry>>>,
    uses: Uses,
}

impl Loaded {
    pub fn new(device: &Device, program: Arc<dyn Program>) -> Arc<Self> {
        let (entries, uses) = Default::default();
        Arc::new(Self {
            device: device.clone(),
            program: ManuallyDrop::new(program),
            entries,
            uses,
        })
    }

    pub fn expect_reachable_from(&self, stream: &Device) -> Result<()> {
        require!(
            stream.shares_memory_with(&self.device),
            "the module is loaded on {}, and the stream is of another `Device`, on {stream}\nhelp: `load` it there too",
            self.device
        );
        Ok(())
    }
}

impl Resource for Loaded {
    fn uses(&self) -> &Uses {
        &self.uses
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let program = unsafe { ManuallyDrop::take(&mut self.program) };
        lock(&self.entries).clear();
        self.device.0.retire(&mut self.uses, move |_| drop(program));
    }
}

/// Launches one kernel, in the stream of the [`Module`](crate::Module) that gave it.
pub struct Launcher<K> {
    /// First, so that its share of the program is never the last.
    pub(crate) entry: Arc<dyn Entry>,
    module: Arc<Loaded>,
    device: Device,
    kernel: PhantomData<fn() -> K>,
}

impl<K: Kernel> Launcher<K> {
    pub(crate) fn new(
        module: &Arc<Loaded>,
        device: &Device,
        name: &'static str,
        statics: Statics,
    ) -> Result<Self> {
        let mut entries = lock(&module.entries);
        let entry = match entries.get(&TypeId::of::<K>()) {
            Some(entry) => entry.clone(),
            None => {
                let entry = Arc::clone(&module.program).entry(name, statics)?;
                entries.entry(TypeId::of::<K>()).or_insert(entry).clone()
            }
        };
        Ok(Self { entry, module: module.clone(), device: device.clone(), kernel: PhantomData })
    }

    /// The same kernel, launched in another stream of the same GPU.
    pub fn on(&self, stream: &Device) -> Self {
        Self {
            entry: self.entry.clone(),
            module: self.module.clone(),
            device: stream.clone(),
            kernel: PhantomData,
        }
    }

    /// [`Self::launch`] with [`Launch::auto`].
    #[inline]
    pub fn run<F: Copy, P, A: Arguments<F, P>>(&self, arguments: A) -> Result<()>
    where
        K: Signature<F> + SafeKernel,
    {
        self.launch(Launch::auto(), arguments)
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
        let (launch, device) = (launch.into(), &self.device);
        self.module.expect_reachable_from(device)?;
        let mut checks = Checks {
            device,
            kernel: K::NAME,
            claims: Vec::with_capacity(8),
            outputs: launch.is_of_outputs().then(Vec::new),
            is_exclusive: false,
            is_unwatched: !K::IS_SAFE,
        };
        let lowered = arguments.lower(&mut checks)?;
        let Checks { mut claims, outputs, is_exclusive, is_unwatched, .. } = checks;
        let launch =
            if is_exclusive && launch == Launch::auto() { Launch::new(1, 1) } else { launch };
        self.entry.allow_shared(launch.shared_bytes)?;
        let shape =
            launch.resolve(K::NAME, &K::BOUNDS, &*self.entry, &outputs.unwrap_or_default())?;
        require!(
            !is_exclusive || shape.grid == [1; 3] && shape.block == [1; 3],
            "`{}` takes a `&mut`, which every thread of this launch would get\nhelp: launch one thread, or take an `Output`",
            K::NAME
        );
        claims.push(Claim { resource: self.module.clone(), writes: false });

        // SAFETY: `F` is a function pointer, and the caller answers for the kernel's conditions.
        let on_host = unsafe { std::mem::transmute_copy(&K::on_host()) };
        let call = TypedCall::<F, P, A> { on_host, lowered, is_unwatched, types: PhantomData };
        // SAFETY: the arguments are the kernel's, laid out alike on both sides, in buffers of this GPU. The claims keep
        // those, and order the launch with their other uses.
        device.0.submit(Work::Recordable("launch", K::NAME), &claims, || unsafe {
            self.entry.launch(&**device.backend(), shape, launch.has_cluster(), &call)
        })
    }
}

struct TypedCall<F, P, A: Arguments<F, P>> {
    /// The address of an `F`.
    on_host: usize,
    lowered: A::Lowered,
    is_unwatched: bool,
    types: PhantomData<(F, P)>,
}

impl<F, P, A: Arguments<F, P>> Call for TypedCall<F, P, A> {
    fn addresses(&self, addresses: &mut [*mut c_void; MOST_PARAMS]) {
        let mut places = addresses.iter_mut();
        A::addresses(&self.lowered, |address| {
            *places.next().expect("there is room for all") = address
        });
    }

    fn is_unwatched(&self) -> bool {
        self.is_unwatched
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
