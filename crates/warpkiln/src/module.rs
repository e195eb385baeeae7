use crate::{
    arguments::Arguments,
    device::Device,
    error::{Result, require},
    image::Image,
    launch::Launch,
    launcher::{Launcher, Loaded},
    stream::{Claim, Work},
};
use cuda_std::{
    Constant, DeviceData,
    executor::Statics,
    launcher::{Host, Kernel, Launches, Signature},
};
use std::{alloc::Layout, marker::PhantomData, ptr, sync::Arc};
use warpkiln_abi::manifest;

/// The kernels of an [`Image`], loaded on one GPU.
///
/// With `use kernels::*`, each is a method: `module.add_one(&mut values)`. That launches as [`Launch::auto`] says.
pub struct Module<I> {
    pub(crate) loaded: Arc<Loaded>,
    device: Device,
    launch: Launch,
    image: PhantomData<fn() -> I>,
}

impl<I> Module<I> {
    pub(crate) fn new(loaded: Arc<Loaded>) -> Self {
        Self { device: loaded.device.clone(), loaded, launch: Launch::auto(), image: PhantomData }
    }

    /// The same module, working in another stream of the same GPU.
    pub fn on(&self, stream: &Device) -> Self {
        Self { device: stream.clone(), ..self.clone() }
    }

    /// The same module, whose methods launch so: `module.with(count).histogram(…)`.
    pub fn with(&self, launch: impl Into<Launch>) -> Self {
        Self { launch: launch.into(), ..self.clone() }
    }
}

impl<I> Clone for Module<I> {
    fn clone(&self) -> Self {
        Self { loaded: self.loaded.clone(), device: self.device.clone(), ..*self }
    }
}

impl<I: Image> Host for Module<I> {
    type Result = Result<()>;
}

impl<I: Image, K: Signature<F>, F: Copy, P, A: Arguments<F, P>> Launches<K, F, P, A> for Module<I> {
    unsafe fn start(&self, arguments: A) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.kernel::<K>()?.launch_unsafe(self.launch, arguments) }
    }
}

impl Device {
    /// Loads a module that [`include_kernels!`](crate::include_kernels) embedded: the machine code that suits
    /// the GPU best, or else the PTX. It raises the GPU's stack and heap to what the module needs.
    pub fn load<I: Image>(&self) -> Result<Module<I>> {
        self.refuse_in_capture("load a module")?;
        let program = self.backend().clone().load(I::MANIFEST)?;
        Ok(Module::new(Loaded::new(self, program)))
    }
}

impl<I: Image> Module<I> {
    /// The launcher of a kernel: `module.kernel::<AddOneKernel>()` for `add_one`.
    ///
    /// It is a build error unless the module has that very kernel, with the same features and the same layout of its
    /// parameters as on the host.
    pub fn kernel<K: Kernel>(&self) -> Result<Launcher<K>> {
        let (name, statics) = const {
            match I::MANIFEST {
                Some(manifest) => {
                    manifest.expect_features(K::PACKAGE, K::FEATURES);
                    (
                        manifest.expect_kernel(K::KEY, K::BOUNDS.layout),
                        Statics::Listed(manifest.statics),
                    )
                }
                None => (K::NAME, K::STATICS),
            }
        };
        Launcher::new(&self.loaded, &self.device, name, statics)
    }

    /// Sets a `#[constant]` static, for the launches that come after.
    pub fn set_constant<T: DeviceData>(
        &self,
        constant: &'static Constant<T>,
        value: T,
    ) -> Result<()> {
        self.loaded.expect_reachable_from(&self.device)?;
        let key = Constant::key(constant);
        require!(
            !key.is_empty(),
            "this `Constant` is not in any module\nhelp: give its static the attribute `#[constant]`"
        );
        let item = I::MANIFEST.map(|manifest| manifest::find(manifest.constants, key));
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
        let (device, claim) = (&self.device, Claim { resource: self.loaded.clone(), writes: true });
        // SAFETY: the module's constant is this one, and so a `T`. The value lasts until the wait has ended.
        device.0.submit(Work::Immediate("set a constant"), &[claim], || unsafe {
            self.loaded.program.set_constant(
                &**device.backend(),
                address,
                name,
                value,
                Layout::new::<T>(),
            )
        })?;
        device.synchronize()
    }

    /// The architecture of the embedded machine code that was loaded. `None` if the driver compiled the PTX.
    pub fn cubin(&self) -> Option<&'static str> {
        self.loaded.program.as_gpu()?.cubin
    }
}
