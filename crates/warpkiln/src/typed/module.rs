use super::{Device, Image, Launcher, Result, error::require, image};
use crate::runtime;
use cuda_std::{
    Constant, DeviceData,
    cpu::{Constants, ModuleStatics, Statics},
    launcher::Kernel,
};
use cust::sys;
use std::{
    marker::PhantomData,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};
use warpkiln_abi::manifest;

/// The kernels of an [`Image`], loaded on one device.
pub struct Module<I> {
    loaded: Arc<Loaded>,
    cubin: Option<&'static str>,
    image: PhantomData<fn() -> I>,
}

pub struct Loaded {
    pub device: Device,
    /// `None` on the CPU.
    pub module: Option<cust::module::Module>,
    constants: Mutex<Constants>,
    statics: Mutex<ModuleStatics>,
}

impl<I: Image> Module<I> {
    pub(super) fn load(device: &Device) -> Result<Self> {
        let loaded =
            device.as_gpu().map(|gpu| gpu.enter().and_then(|()| image::load(I::MANIFEST, gpu)));
        let (module, cubin) = loaded.transpose()?.unzip();
        let loaded = Arc::new(Loaded {
            device: device.clone(),
            module,
            constants: Mutex::default(),
            statics: Mutex::default(),
        });
        Ok(Self { loaded, cubin: cubin.flatten(), image: PhantomData })
    }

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
        if self.loaded.module.is_none() {
            self.loaded.statics().include(statics).map_err(super::Error::Misuse)?;
        }
        Launcher::new(self.loaded.clone(), name)
    }

    /// Sets a `#[constant]` static, for the launches that come after.
    pub fn set_constant<T: DeviceData>(
        &self,
        constant: &'static Constant<T>,
        value: T,
    ) -> Result<()> {
        let Loaded { device, module, constants, .. } = &*self.loaded;
        device.refuse_in_capture("set a constant")?;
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
        let Some(((gpu, module), item)) = device.as_gpu().zip(module.as_ref()).zip(item.flatten())
        else {
            constants.lock().unwrap_or_else(PoisonError::into_inner).set(constant, value);
            return Ok(());
        };
        gpu.enter()?;
        // SAFETY: the module is live.
        let found = unsafe { runtime::global(crate::module::handle_of(module), item.name) };
        let (address, _) = gpu.explain(
            "find the constant",
            found.and_then(|found| found.ok_or(cust::error::CudaError::NotFound.into())),
        )?;
        // SAFETY: the constant is a `T`, and the copy ends before `value` does.
        gpu.call("set a constant", |stream| unsafe {
            sys::cuMemcpyHtoDAsync_v2(address, (&raw const value).cast(), size_of::<T>(), stream)
        })?;
        gpu.synchronize()
    }

    /// The architecture of the embedded machine code that was loaded. `None` if the driver compiled the PTX.
    pub fn cubin(&self) -> Option<&'static str> {
        self.cubin
    }

    /// For `cust::launch!` and the like. `None` on the CPU.
    pub fn as_cust(&self) -> Option<&cust::module::Module> {
        self.loaded.module.as_ref()
    }
}

impl Loaded {
    pub fn statics(&self) -> MutexGuard<'_, ModuleStatics> {
        self.statics.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn constants(&self) -> Constants {
        self.constants.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // Its kernels may still be running. A capture, in which nothing can wait, takes it over.
        if let Some((gpu, module)) = self.device.as_gpu().zip(self.module.take())
            && let Some(module) = self.device.hold_in_capture(module)
            && !gpu.wait_in_drop()
        {
            std::mem::forget(module);
        }
    }
}
