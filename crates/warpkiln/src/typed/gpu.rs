//! One stream on one GPU, which every call goes through.

use super::{Error, Result, error::require};
use crate::{
    DriverError, InitError,
    runtime::{faults, panic},
    status,
};
use cust::{
    context::Context,
    device::{Device, DeviceAttribute},
    stream::{Stream, StreamFlags},
    sys::{self, CUresult},
};
use std::mem::ManuallyDrop;

pub struct Gpu {
    pub ordinal: u32,
    pub name: String,
    /// Without its dot, as 90.
    pub capability: u32,
    pub stream: ManuallyDrop<Stream>,
    pub context: Context,
}

impl Gpu {
    pub fn open(ordinal: u32) -> Result<Self> {
        crate::init()?;
        let count = Device::num_devices().map_err(InitError::from_cust)?;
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
        Ok(open().map_err(InitError::from_cust)?)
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
    pub fn explain<T>(
        &self,
        doing: &'static str,
        outcome: Result<T, impl Into<DriverError>>,
    ) -> Result<T> {
        outcome.map_err(|error| self.error(doing, error.into()))
    }

    /// A panic spoils the context, so it is the cause of whatever fails after it.
    #[cold]
    fn error(&self, doing: &'static str, error: DriverError) -> Error {
        let earlier =
            panic::of_context(self.context.as_raw().addr()).filter(|_| error.is_lasting());
        earlier.map_or(Error::Driver { doing, error }, |panic| Error::Panic(panic.into()))
    }

    /// [`Self::synchronize`] where nobody can be told of a fault. Returns whether there was none.
    pub fn wait_in_drop(&self) -> bool {
        faults::in_drop(|| self.synchronize().is_ok())
    }

    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is live.
        self.call("finish the GPU's work", |stream| unsafe { sys::cuStreamSynchronize(stream) })
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        self.wait_in_drop();
        // SAFETY: it is not used again, and goes while its context is current.
        unsafe { ManuallyDrop::drop(&mut self.stream) }
    }
}
