//! One stream on one GPU, which every call goes through.

use super::{Error, Result, error::require};
use crate::{InitError, KernelPanic, panic, status};
use cust::{
    context::Context,
    device::{Device, DeviceAttribute},
    error::CudaResult,
    stream::{Stream, StreamFlags},
    sys::{self, CUresult},
};
use std::{mem::ManuallyDrop, sync::Mutex};

pub struct Gpu {
    pub ordinal: u32,
    pub name: String,
    /// Without its dot, as 90.
    pub capability: u32,
    pub stream: ManuallyDrop<Stream>,
    pub context: Context,
}

/// A panic is read once, but every stream of its context fails from then on.
static PANICS: Mutex<Vec<(usize, KernelPanic)>> = Mutex::new(Vec::new());

impl Gpu {
    pub fn open(ordinal: u32) -> Result<Self> {
        crate::init()?;
        let count = Device::num_devices().map_err(InitError::Context)?;
        require!(
            ordinal < count,
            "there is no GPU {ordinal}, since the driver shows {count}\nhelp: they count from 0, after CUDA_VISIBLE_DEVICES"
        );
        let open = || {
            let device = Device::get_device(ordinal)?;
            let part = |attribute| device.get_attribute(attribute).map(|number| number as u32);
            let capability = part(DeviceAttribute::ComputeCapabilityMajor)? * 10
                + part(DeviceAttribute::ComputeCapabilityMinor)?;
            let context = Context::new(device)?;
            let stream = ManuallyDrop::new(Stream::new(StreamFlags::NON_BLOCKING, None)?);
            Ok(Self { ordinal, name: device.name()?, capability, stream, context })
        };
        Ok(open().map_err(InitError::Context)?)
    }

    /// Makes this GPU's context the thread's current one, and leaves it so.
    #[inline]
    pub fn enter(&self) -> Result<()> {
        // SAFETY: the context lives as long as `self`.
        self.explain(
            "use the GPU",
            status::check(unsafe { sys::cuCtxSetCurrent(self.context.as_raw()) }),
        )
    }

    /// Makes a call of the driver's, which is given the stream.
    #[inline]
    pub fn call(
        &self,
        doing: &'static str,
        call: impl FnOnce(sys::CUstream) -> CUresult,
    ) -> Result<()> {
        self.enter()?;
        self.explain(doing, status::check(call(self.stream.as_inner())))
    }

    #[inline]
    pub fn explain<T>(&self, doing: &'static str, outcome: CudaResult<T>) -> Result<T> {
        outcome.map_err(|error| self.earlier_panic().unwrap_or(Error::Driver { doing, error }))
    }

    #[cold]
    fn earlier_panic(&self) -> Option<Error> {
        let (mut known, context) = (PANICS.lock().ok()?, self.context.as_raw().addr());
        known.extend(panic::take_panic_of(context).map(|panic| (context, panic)));
        known
            .iter()
            .rfind(|(own, _)| *own == context)
            .map(|(_, panic)| Error::Panic(panic.clone().into()))
    }

    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is live.
        self.call("finish the GPU's work", |stream| unsafe { sys::cuStreamSynchronize(stream) })
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        _ = self.synchronize();
        // SAFETY: it is not used again, and goes while its context is current.
        unsafe { ManuallyDrop::drop(&mut self.stream) }
    }
}
