use crate::{
    device::Device,
    error::{Result, require},
    image::Image,
    launcher::{Launcher, Loaded},
};
use cuda_std::{Constant, DeviceData, executor::Statics, launcher::Kernel};
use std::{alloc::Layout, marker::PhantomData, ptr, sync::Arc};
use warpkiln_abi::manifest;

/// The kernels of an [`Image`], loaded on one device.
pub struct Module<I> {
    pub(crate) loaded: Arc<Loaded>,
    pub(crate) image: PhantomData<fn() -> I>,
}

impl Device {
    /// Loads a module that [`include_kernels!`](crate::include_kernels) embedded: the machine code that suits
    /// the GPU best, or else the PTX. It raises the GPU's stack and heap to what the module needs.
    pub fn load<I: Image>(&self) -> Result<Module<I>> {
        self.refuse_in_capture("load a module")?;
        let program = self.backend().clone().load(I::MANIFEST)?;
        Ok(Module { loaded: Loaded::new(self, program), image: PhantomData })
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
        Launcher::new(self.loaded.clone(), name, statics)
    }

    /// Sets a `#[constant]` static, for the launches that come after.
    pub fn set_constant<T: DeviceData>(
        &self,
        constant: &'static Constant<T>,
        value: T,
    ) -> Result<()> {
        self.loaded.device.refuse_in_capture("set a constant")?;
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
        // SAFETY: the module's constant is this one, and so a `T`.
        unsafe { self.loaded.program.set_constant(address, name, value, Layout::new::<T>()) }
    }

    /// The architecture of the embedded machine code that was loaded. `None` if the driver compiled the PTX.
    pub fn cubin(&self) -> Option<&'static str> {
        self.loaded.program.as_gpu()?.cubin
    }
}
