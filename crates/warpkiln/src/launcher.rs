use crate::{
    arguments::{Arguments, Checks},
    backend::{Call, Entry, MOST_PARAMS, Program},
    device::Device,
    error::{Result, require},
    launch::Launch,
    stream::{Claim, Resource, Uses, Work},
};
use cuda_std::{
    Constant, DeviceData,
    launcher::{Kernel, SafeKernel, Signature, Statics},
};
use std::{alloc::Layout, ffi::c_void, marker::PhantomData, mem::ManuallyDrop, ptr, sync::Arc};
use warpkiln_abi::{
    instance::Piece,
    kernel::Bounds,
    manifest::{self, Manifest},
};

/// A module on its GPU, which its launchers and graphs share.
pub struct Loaded {
    /// The stream that loaded it.
    pub device: Device,
    pub program: ManuallyDrop<Arc<dyn Program>>,
    uses: Uses,
}

impl Loaded {
    pub fn new(device: &Device, program: Arc<dyn Program>) -> Arc<Self> {
        // Without what the device has loaded, which may come to include this.
        let device = Device(device.0.clone(), Arc::default());
        Arc::new(Self { device, program: ManuallyDrop::new(program), uses: Uses::default() })
    }

    /// There is no `manifest` for kernels that only the CPU can run.
    pub fn set_constant<T: DeviceData>(
        self: &Arc<Self>,
        device: &Device,
        manifest: Option<&Manifest>,
        constant: &'static Constant<T>,
        value: T,
    ) -> Result<()> {
        self.expect_reachable_from(device)?;
        let key = Constant::key(constant);
        require!(
            !key.is_empty(),
            "this `Constant` is not in any module\nhelp: give its static the attribute `#[constant]`"
        );
        let item = manifest.map(|manifest| manifest::find(manifest.constants, key));
        require!(
            item.is_none_or(|item| item.is_some()),
            "the module has no constant `{key}`\nhelp: if it is in a library, the kernel crate must depend on that and `pub use` it"
        );
        require!(
            item.flatten().is_none_or(|item| item.layout == T::LAYOUT),
            "the constant `{key}` has another type on the GPU than on the host\nhelp: look for a `cfg` that only one side has"
        );
        let name = item.flatten().map_or(Constant::name(constant), |item| item.name);
        let (address, value) = (ptr::from_ref(constant).addr(), (&raw const value).cast());
        let claim = Claim { resource: self.clone(), writes: true };
        // SAFETY: the module's constant is this one, and so a `T`. The value lasts until the wait has ended.
        device.0.submit(Work::Immediate("set a constant"), &[claim], || unsafe {
            self.program.set_constant(&**device.backend(), address, name, value, Layout::new::<T>())
        })?;
        device.synchronize()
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
        self.device.0.retire(&mut self.uses, move |_| drop(program));
    }
}

/// One kernel of a loaded module.
pub struct Prepared {
    /// First, so that its share of the program is never the last.
    pub entry: Arc<dyn Entry>,
    module: Arc<Loaded>,
    closures: &'static [&'static [Piece]],
}

/// Launches one kernel, in the stream of the [`Device`] or the [`Module`](crate::Module) that gave it.
pub struct Launcher<K> {
    pub(crate) prepared: Arc<Prepared>,
    device: Device,
    kernel: PhantomData<fn() -> K>,
}

impl<K: Kernel> Launcher<K> {
    pub(crate) fn new(prepared: Arc<Prepared>, device: &Device) -> Self {
        Self { prepared, device: device.clone(), kernel: PhantomData }
    }

    /// The same kernel, launched in another stream of the same GPU.
    pub fn on(&self, stream: &Device) -> Self {
        Self::new(self.prepared.clone(), stream)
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
        // SAFETY: as the caller promises.
        unsafe { self.prepared.launch::<K, F, P, A>(&self.device, launch.into(), arguments) }
    }
}

impl Prepared {
    pub fn new(
        module: Arc<Loaded>,
        name: &'static str,
        statics: Statics,
        closures: &'static [&'static [Piece]],
    ) -> Result<Self> {
        Ok(Self { entry: Arc::clone(&module.program).entry(name, statics)?, module, closures })
    }

    /// All that does not depend on the types is apart, since a program may have hundreds of instances.
    ///
    /// # Safety
    /// It is the kernel `K`, whose own conditions hold.
    #[inline]
    pub unsafe fn launch<K: Signature<F>, F: Copy, P, A: Arguments<F, P>>(
        &self,
        device: &Device,
        launch: Launch,
        arguments: A,
    ) -> Result<()> {
        if const { cfg!(target_os = "cuda") } {
            unreachable!("a kernel cannot launch another");
        }
        let mut checks = self.checks(device, K::NAME, launch, K::IS_SAFE)?;
        let lowered = arguments.lower(&mut checks)?;
        // SAFETY: `F` is a function pointer, and the caller answers for the kernel's conditions.
        let on_host = unsafe { std::mem::transmute_copy(&K::on_host()) };
        let call = TypedCall::<F, P, A> {
            on_host,
            lowered,
            is_unwatched: checks.is_unwatched,
            types: PhantomData,
        };
        // SAFETY: as the caller promises, and those were the checks of this call.
        unsafe { self.start(checks, launch, &K::BOUNDS, &call) }
    }

    fn checks<'a>(
        &self,
        device: &'a Device,
        kernel: &'static str,
        launch: Launch,
        is_safe: bool,
    ) -> Result<Checks<'a>> {
        self.module.expect_reachable_from(device)?;
        Ok(Checks {
            device,
            kernel,
            claims: Vec::with_capacity(8),
            outputs: launch.is_of_outputs().then(Vec::new),
            closures: self.closures,
            is_exclusive: false,
            is_unwatched: !is_safe,
        })
    }

    /// # Safety
    /// The call is of this kernel, meets its conditions, and has passed those checks.
    unsafe fn start(
        &self,
        checks: Checks,
        launch: Launch,
        bounds: &Bounds,
        call: &dyn Call,
    ) -> Result<()> {
        let Checks { device, kernel, mut claims, outputs, is_exclusive, .. } = checks;
        let launch =
            if is_exclusive && launch == Launch::auto() { Launch::new(1, 1) } else { launch };
        self.entry.allow_shared(launch.shared_bytes)?;
        let shape = launch.resolve(kernel, bounds, &*self.entry, &outputs.unwrap_or_default())?;
        require!(
            !is_exclusive || shape.grid == [1; 3] && shape.block == [1; 3],
            "`{kernel}` takes a `&mut`, which every thread of this launch would get\nhelp: launch one thread, or take an `Output`"
        );
        claims.push(Claim { resource: self.module.clone(), writes: false });
        // SAFETY: the arguments are the kernel's, laid out alike on both sides, in buffers of this GPU. The claims keep
        // those, and order the launch with their other uses.
        device.0.submit(Work::Recordable("launch", kernel), &claims, || unsafe {
            self.entry.launch(&**device.backend(), shape, launch.has_cluster(), call)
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
        A::addresses(&self.lowered, &mut |address| {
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
