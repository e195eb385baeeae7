//! The ways between the typed interface and `cust`.

use super::Wrapper;
use crate::{
    Buffer, Device, Dimensions, Error, Image, Launcher, Module, Result, WithoutImage,
    backend::{
        Backend,
        gpu::{Gpu, GpuProgram},
    },
    launcher::Loaded,
};
use cuda_std::{DeviceData, launcher::Kernel};
use cust::{
    context::Context,
    function::{BlockSize, Function, GridSize},
    memory::{DeviceCopy, DevicePointer},
    stream::Stream,
};
use std::{any::Any, mem::ManuallyDrop, sync::Arc};

impl Device {
    /// For other libraries: the context, which this makes current, and the stream. Work that they put in that
    /// stream is in order with this device's own. `None` on the CPU.
    pub fn as_cust(&self) -> Result<Option<(&Context, &Stream)>> {
        let Some(gpu) = self.as_gpu() else { return Ok(None) };
        gpu.enter()?;
        let context = match gpu.context_for_cust.get() {
            Some(context) => context,
            None => {
                let made = cust::device::Device::get_device(gpu.ordinal).and_then(Context::new);
                let made = gpu.explain("use the GPU", made.map_err(Into::into))?;
                gpu.context_for_cust.get_or_init(|| made)
            }
        };
        // SAFETY: the stream lives as long as the device.
        Ok(Some((context, unsafe { Stream::lend(&gpu.stream) })))
    }
}

impl<I: Image> Module<I> {
    /// For `cust::launch!` and the like. `None` on the CPU.
    pub fn as_cust(&self) -> Option<&cust::module::Module> {
        // SAFETY: the module is loaded for as long as the program lives.
        Some(unsafe { Wrapper::lend(&self.loaded.program.as_gpu()?.module) })
    }
}

impl<K: Kernel> Launcher<K> {
    /// For `cust::launch!` and its questions about registers and occupancy. `None` on the CPU.
    pub fn as_cust(&self) -> Option<&Function<'_>> {
        // SAFETY: the entry keeps the function's module.
        Some(unsafe { Function::lend(&self.prepared.entry.as_gpu()?.function) })
    }
}

impl<T: DeviceData + DeviceCopy> Buffer<T> {
    /// [`Self::address`], for `cust::launch!`.
    pub fn as_device_ptr(&self) -> DevicePointer<T> {
        DevicePointer::from_raw(self.address())
    }
}

macro_rules! dimensions_from {
    ($($size:ty),*) => {$(
        impl From<$size> for Dimensions {
            fn from(size: $size) -> Self {
                (size.x, size.y, size.z).into()
            }
        }
    )*};
}
dimensions_from!(GridSize, &GridSize, BlockSize, &BlockSize);

/// Gives typed launches to a module that `cust` has loaded, as from a file. [`Device::as_cust`] makes the device's
/// context current for that.
///
/// # Safety
/// The module is in the device's context. Each kernel or constant that is taken from the result has the same name,
/// types and conditions there as in this program, which nothing can check.
pub unsafe fn adopt_module(
    device: &Device,
    module: cust::module::Module,
) -> Result<Module<WithoutImage>> {
    let backend: Arc<dyn Backend> = device.backend().clone();
    let gpu = (backend as Arc<dyn Any + Send + Sync>).downcast::<Gpu>().map_err(|_| {
        Error::Misuse("the CPU cannot run a module of `cust`'s\nhelp: use `load`".into())
    })?;
    // SAFETY: the program takes the module over.
    let program = Arc::new(unsafe { GpuProgram::adopt(gpu, ManuallyDrop::new(module).handle()) });
    Ok(Module::new(Loaded::new(device, program)))
}
