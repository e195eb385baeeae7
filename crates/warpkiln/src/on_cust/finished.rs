//! Waiting for a stream from async code.

use crate::{
    calls::{DriverError, status},
    runtime,
};
use cust::{
    error::CudaResult,
    stream::Stream,
    sys::{self, CUresult},
};
use futures_channel::oneshot::{self, Sender};
use std::ffi::c_void;

/// Completes once the work that is now in the stream has ended, with any executor and without blocking a thread.
/// The stream's context must be current.
pub fn finished(stream: &Stream) -> impl Future<Output = CudaResult<()>> + Send + use<> {
    let waiting = wait(stream);
    async move { Ok(waiting.await?) }
}

pub(crate) fn wait(
    stream: &Stream,
) -> impl Future<Output = Result<(), DriverError>> + Send + use<> {
    /// The status is a plain number, since the driver has some that `CUresult` lacks.
    type Callback = unsafe extern "C" fn(sys::CUstream, u32, *mut c_void);
    type AsDeclared = unsafe extern "C" fn(sys::CUstream, CUresult, *mut c_void);

    unsafe extern "C" fn wake(_: sys::CUstream, status: u32, sender: *mut c_void) {
        // SAFETY: the driver calls this once, with the box from below.
        _ = unsafe { Box::from_raw(sender.cast::<Sender<u32>>()) }.send(status);
    }

    let (sender, receiver) = oneshot::channel::<u32>();
    let sender = Box::into_raw(Box::new(sender));
    // Unlike `cuLaunchHostFunc`'s, this callback also comes after a fault.
    // SAFETY: the enum is passed as its number. The box is the callback's, unless there will be none.
    let added = unsafe {
        let wake = std::mem::transmute::<Callback, AsDeclared>(wake);
        status::check(sys::cuStreamAddCallback(stream.as_inner(), Some(wake), sender.cast(), 0))
            .inspect_err(|_| drop(Box::from_raw(sender)))
    };
    let context = runtime::current_context();
    async move {
        added?;
        let code = receiver.await.unwrap_or(CUresult::CUDA_ERROR_UNKNOWN as u32);
        runtime::printing::catch_up();
        if code == 0 {
            return Ok(());
        }
        runtime::faults::note(context, DriverError(code), true);
        status::check(DriverError(code).to_raw())
    }
}
