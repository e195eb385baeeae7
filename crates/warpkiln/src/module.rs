use crate::{
    arguments::Arguments,
    device::Device,
    error::Result,
    image::Image,
    launch::Launch,
    launcher::{Launcher, Loaded, Prepared},
    on_use::OnUse,
    runtime::lock,
};
use cuda_std::{
    Constant, DeviceData,
    launcher::{Host, Kernel, Launches, Signature, Statics},
};
use std::{
    collections::BTreeMap,
    marker::PhantomData,
    sync::{Arc, Mutex},
};

/// The kernels of an [`Image`], loaded on one GPU.
///
/// With `use kernels::*`, each is a method: `module.add_one(&mut values)`. That launches as [`Launch::auto`] says.
pub struct Module<I> {
    pub(crate) loaded: Arc<Loaded>,
    kernels: Arc<Kernels>,
    device: Device,
    launch: Launch,
    image: PhantomData<fn() -> I>,
}

/// Those that have been asked for.
struct Kernels {
    /// By the address and the length of their key.
    embedded: Mutex<BTreeMap<(usize, usize), Arc<Prepared>>>,
    on_use: OnUse,
}

impl<I> Module<I> {
    pub(crate) fn new(loaded: Arc<Loaded>) -> Self {
        let kernels =
            Arc::new(Kernels { embedded: Mutex::default(), on_use: OnUse::beside(&loaded) });
        Self {
            device: loaded.device.clone(),
            loaded,
            kernels,
            launch: Launch::auto(),
            image: PhantomData,
        }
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
        Self {
            loaded: self.loaded.clone(),
            kernels: self.kernels.clone(),
            device: self.device.clone(),
            ..*self
        }
    }
}

impl<I: Image> Host for Module<I> {
    type Result = Result<()>;
}

impl<I: Image, K: Signature<F>, F: Copy, P, A: Arguments<F, P>> Launches<K, F, P, A> for Module<I> {
    unsafe fn start(&self, arguments: A) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.prepare::<K>()?.launch::<K, F, P, A>(&self.device, self.launch, arguments) }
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
        Ok(Launcher::new(self.prepare::<K>()?, &self.device))
    }

    #[inline]
    fn prepare<K: Kernel>(&self) -> Result<Arc<Prepared>> {
        if const { K::IS_MADE_ON_USE } {
            return self.kernels.on_use.prepare::<K>(&self.device);
        }
        let (name, statics) = const {
            match I::MANIFEST {
                Some(manifest) if !K::IS_MADE_ON_USE => {
                    manifest.expect_features(K::PACKAGE, K::FEATURES);
                    (
                        manifest.expect_kernel(K::KEY, K::BOUNDS.layout),
                        Statics::Listed(manifest.statics),
                    )
                }
                _ => (K::NAME, K::STATICS),
            }
        };
        let (mut known, key) =
            (lock(&self.kernels.embedded), (K::KEY.as_ptr().addr(), K::KEY.len()));
        if let Some(prepared) = known.get(&key) {
            return Ok(prepared.clone());
        }
        let prepared = Arc::new(Prepared::new(self.loaded.clone(), name, statics, &[])?);
        Ok(known.entry(key).or_insert(prepared).clone())
    }

    /// Sets a `#[constant]` static, for the launches that come after.
    pub fn set_constant<T: DeviceData>(
        &self,
        constant: &'static Constant<T>,
        value: T,
    ) -> Result<()> {
        self.loaded.set_constant(&self.device, I::MANIFEST.as_ref(), constant, value)?;
        self.kernels.on_use.set_constant(&self.device, constant, value).map(drop)
    }

    /// The architecture of the embedded machine code that was loaded. `None` if the driver compiled the PTX.
    pub fn cubin(&self) -> Option<&'static str> {
        self.loaded.program.as_gpu()?.cubin
    }
}
