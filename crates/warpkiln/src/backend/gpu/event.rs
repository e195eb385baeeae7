use super::Gpu;
use crate::{
    backend::{Backend, Marker},
    calls::{DriverError, Handle},
    error::Result,
    runtime::{call, faults},
};
use std::{any::Any, sync::Arc, time::Duration};

pub struct GpuEvent {
    gpu: Arc<Gpu>,
    pub handle: Handle,
}

impl GpuEvent {
    pub fn record(gpu: Arc<Gpu>, is_timed: bool) -> Result<Self> {
        const DISABLE_TIMING: u32 = 2;
        let (mut handle, flags) = (Handle::NULL, if is_timed { 0 } else { DISABLE_TIMING });
        // SAFETY: the out-pointer is to a local.
        gpu.call("make an event", |_| unsafe {
            call!(cuEventCreate(&mut handle => *mut Handle, flags => u32))
        })?;
        let event = Self { gpu, handle };
        // SAFETY: both are live, and the context is still current.
        let recorded =
            unsafe { call!(cuEventRecord(handle => Handle, event.gpu.stream => Handle)) };
        event.gpu.explain("record an event", recorded).map(|()| event)
    }
}

impl Marker for GpuEvent {
    fn synchronize(&self) -> Result<()> {
        // SAFETY: the event is live.
        self.gpu.call("finish the GPU's work", |_| unsafe {
            call!(cuEventSynchronize(self.handle => Handle))
        })
    }

    fn is_reached(&self) -> Result<bool> {
        self.gpu.enter()?;
        // SAFETY: the event is live.
        match unsafe { call!(cuEventQuery(self.handle => Handle)) } {
            Err(DriverError::NOT_READY) => Ok(false),
            other => self.gpu.explain("ask about an event", other).map(|()| true),
        }
    }

    fn since(&self, earlier: &dyn Marker) -> Result<Option<Duration>> {
        let earlier = (earlier as &dyn Any).downcast_ref::<Self>();
        let Some(earlier) = earlier.filter(|earlier| earlier.gpu.place() == self.gpu.place())
        else {
            return Ok(None);
        };
        let mut milliseconds = 0.0;
        // SAFETY: both events are live, and the out-pointer is to a local.
        self.gpu.call("time two events", |_| unsafe {
            call!(cuEventElapsedTime(&mut milliseconds => *mut f32, earlier.handle => Handle, self.handle => Handle))
        })?;
        Ok(Some(Duration::from_secs_f64(f64::from(milliseconds).max(0.0) / 1000.0)))
    }
}

impl Drop for GpuEvent {
    fn drop(&mut self) {
        // SAFETY: it is not used again, and the driver keeps what streams still wait for.
        let destroy = |_| unsafe { call!(cuEventDestroy_v2(self.handle => Handle)) };
        _ = faults::in_drop(|| self.gpu.call("free an event", destroy));
    }
}
