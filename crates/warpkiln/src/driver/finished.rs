//! Waiting for a stream from async code.

use crate::{
    calls::{DriverError, Handle},
    runtime::{self, call},
};
use futures_channel::oneshot::{self, Sender};

/// Completes once the work that is now in the stream has ended.
///
/// # Safety
/// The stream is live during this call, and its context is current.
pub unsafe fn wait(stream: Handle) -> impl Future<Output = Result<(), DriverError>> + Send + use<> {
    type Callback = unsafe extern "C" fn(Handle, u32, *mut Sender<u32>);

    unsafe extern "C" fn wake(_: Handle, status: u32, sender: *mut Sender<u32>) {
        // SAFETY: the driver calls this once, with the box from below.
        _ = unsafe { Box::from_raw(sender) }.send(status);
    }

    let (sender, receiver) = oneshot::channel::<u32>();
    let sender = Box::into_raw(Box::new(sender));
    // Unlike `cuLaunchHostFunc`'s, this callback also comes after a fault.
    // SAFETY: the signature is that of cuda.h. The box is the callback's, unless there will be none.
    let added = unsafe {
        call!(cuStreamAddCallback(stream => Handle, wake => Callback, sender => *mut Sender<u32>, 0 => u32))
            .inspect_err(|_| drop(Box::from_raw(sender)))
    };
    let context = runtime::current_context();
    async move {
        added?;
        let code = receiver.await.unwrap_or(DriverError::UNKNOWN.code());
        runtime::printing::catch_up();
        if code == 0 {
            return Ok(());
        }
        runtime::faults::note(context, DriverError(code), true);
        Err(DriverError(code))
    }
}
