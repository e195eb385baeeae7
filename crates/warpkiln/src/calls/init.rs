use super::DriverError;
use std::fmt;
use warpkiln_driver::{CallError, Driver};

/// Why CUDA did not start. It prints as a message with a way to fix it, through `unwrap` and `main` too.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum InitError {
    /// No driver could be loaded.
    #[error(transparent)]
    Driver(#[from] warpkiln_driver::Error),

    /// The driver has no GPU to offer, or does not start.
    #[error(transparent)]
    Start(#[from] CallError),

    /// The GPU gave no context.
    #[error("cannot use the GPU: {0}")]
    Context(DriverError),
}

impl InitError {
    /// Whether this machine simply has no GPU, as opposed to a fault in its set-up.
    pub fn is_no_gpu(&self) -> bool {
        match self {
            Self::Driver(error) => error.is_no_gpu(),
            other => matches!(other, Self::Start(CallError::NoDevice(_))),
        }
    }
}

impl fmt::Debug for InitError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Starts the driver, with an error that names the cause.
pub fn init() -> Result<(), InitError> {
    Ok(Driver::get().map_err(Clone::clone)?.start()?)
}
