use super::{Device, Image, Launcher, Result, error::require, image};
use cuda_std::{Constant, DeviceData, cpu::Constants, launcher::Kernel};
use cust::sys;
use std::{
    ffi::CString,
    marker::PhantomData,
    sync::{Arc, Mutex, PoisonError},
};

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
}

impl<I: Image> Module<I> {
    pub(super) fn load(device: &Device) -> Result<Self> {
        let loaded =
            device.as_gpu().map(|gpu| gpu.enter().and_then(|()| image::load(I::LISTING, gpu)));
        let (module, cubin) = loaded.transpose()?.unzip();
        let loaded =
            Arc::new(Loaded { device: device.clone(), module, constants: Mutex::default() });
        Ok(Self { loaded, cubin: cubin.flatten(), image: PhantomData })
    }

    /// The launcher of a kernel: `module.kernel::<AddOneKernel>()` for `add_one`.
    ///
    /// It is a build error if the module lacks the kernel, or if the GPU lays its parameters out differently.
    pub fn kernel<K: Kernel>(&self) -> Result<Launcher<K>> {
        const { image::expect_kernel(I::LISTING, K::NAME, K::BOUNDS.layout) };
        Launcher::new(self.loaded.clone())
    }

    /// Sets a `#[constant]` static, for the launches that come after.
    pub fn set_constant<T: DeviceData>(
        &self,
        constant: &'static Constant<T>,
        value: T,
    ) -> Result<()> {
        let Loaded { device, module, constants } = &*self.loaded;
        device.refuse_in_capture("set a constant")?;
        let Some((gpu, module)) = device.as_gpu().zip(module.as_ref()) else {
            constants.lock().unwrap_or_else(PoisonError::into_inner).set(constant, value);
            return Ok(());
        };
        let (name, mut address, mut size) = (Constant::name(constant), 0, 0);
        let symbol = CString::new(name).unwrap_or_default();
        // SAFETY: the module is live, and the out-pointers are to locals.
        let found = gpu.call("find the constant", |_| unsafe {
            sys::cuModuleGetGlobal_v2(&mut address, &mut size, raw_module(module), symbol.as_ptr())
        });
        if found.is_err() {
            gpu.synchronize()?;
        }
        require!(
            found.is_ok() && size == size_of::<T>().max(1),
            "the module has no constant `{name}` of {} bytes\nhelp: give the static `#[constant]`, in the crate that the module was built from",
            size_of::<T>()
        );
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

fn raw_module(module: &cust::module::Module) -> sys::CUmodule {
    const { assert!(size_of::<cust::module::Module>() == size_of::<sys::CUmodule>()) };
    // SAFETY: in the pinned `cust`, which has no accessor, the handle is the struct's one field.
    unsafe { std::mem::transmute_copy(module) }
}

impl Loaded {
    pub fn constants(&self) -> Constants {
        self.constants.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // Its kernels may still be running. A capture, in which nothing can wait, takes it over.
        if let Some((gpu, module)) = self.device.as_gpu().zip(self.module.take())
            && let Some(module) = self.device.hold_in_capture(module)
            && gpu.synchronize().is_err()
        {
            std::mem::forget(module);
        }
    }
}
