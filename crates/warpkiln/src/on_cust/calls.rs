//! What `cust` lacks, or reports badly.

use super::Wrapper;
use crate::{
    InitError, LoadError,
    calls::{Handle, init::init},
    driver::{finished, module},
    runtime::panic,
};
use cust::{context::Context, error::CudaResult, module::Module, stream::Stream};

/// Like [`cust::quick_init`], with an error that names the cause: makes a context on the first GPU
/// current. Keep the context for as long as you use the GPU.
pub fn quick_init() -> Result<Context, InitError> {
    init()?;
    cust::quick_init().map_err(|error| InitError::Context(error.into()))
}

/// Like [`Module::from_ptx`], which calls a driver that is too old only an `UnknownError`.
pub fn load_ptx(ptx: &str) -> Result<Module, LoadError> {
    // SAFETY: a `Module` is a `Wrapper`, and this one is the handle's only owner.
    module::load_ptx(ptx).map(|handle| unsafe { std::mem::transmute::<Handle, Module>(handle) })
}

/// Lets [`take_panic`](crate::take_panic) see the panics of a module of the current context. Loading a module through `cust` does
/// this too, and goes on without it if it fails.
pub fn watch_panics(module: &Module) -> CudaResult<()> {
    // SAFETY: the module is live.
    Ok(unsafe { panic::connect(module.handle()) }?)
}

/// Completes once the work that is now in the stream has ended, with any executor and without blocking a thread.
/// The stream's context must be current.
pub fn finished(stream: &Stream) -> impl Future<Output = CudaResult<()>> + Send + use<> {
    // SAFETY: the stream is live.
    let waiting = unsafe { finished::wait(stream.handle()) };
    async move { Ok(waiting.await?) }
}
