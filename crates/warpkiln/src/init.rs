use cust::{
    CudaFlags,
    context::Context,
    error::CudaError,
    sys::{self, CUresult},
};
use std::{ffi::CStr, fmt, path::PathBuf};
use warpkiln_driver::Driver;

/// Why CUDA did not start. It prints as a message with its cure, through `unwrap` and `main` too.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum InitError {
    /// No driver could be loaded.
    #[error(transparent)]
    Driver(warpkiln_driver::Error),

    /// The driver at this path works, but has no GPU to offer.
    #[error(
        "the driver at {0} sees no GPU\nhelp: check `nvidia-smi`, and CUDA_VISIBLE_DEVICES if it is set"
    )]
    NoDevice(PathBuf),

    /// `cuInit` failed in another way.
    #[error(
        "the driver at {driver} does not start: {description} (CUDA error {status})\n\
         help: check `nvidia-smi`; after a driver upgrade, restart the machine"
    )]
    Start {
        /// The library that was loaded.
        driver: PathBuf,
        /// Its `CUresult`.
        status: u32,
        /// Its own words for that.
        description: String,
    },

    /// The first GPU gave no context.
    #[error("cannot use the first GPU: {0}")]
    Context(CudaError),
}

impl InitError {
    /// Whether this machine simply has no GPU, as opposed to a fault in its set-up.
    pub fn is_no_gpu(&self) -> bool {
        matches!(self, Self::Driver(warpkiln_driver::Error::NotFound(_)) | Self::NoDevice(_))
    }
}

impl fmt::Debug for InitError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Like [`cust::init`], with an error that names the cause.
pub fn init() -> Result<(), InitError> {
    let driver = Driver::get().map_err(|error| InitError::Driver(error.clone()))?;
    // SAFETY: `cuInit` may be called at any time, any number of times.
    match unsafe { sys::cuInit(CudaFlags::empty().bits()) } {
        CUresult::CUDA_SUCCESS => Ok(()),
        CUresult::CUDA_ERROR_NO_DEVICE => Err(InitError::NoDevice(driver.path().into())),
        status => Err(InitError::Start {
            driver: driver.path().into(),
            status: status as u32,
            description: describe(status),
        }),
    }
}

/// Like [`cust::quick_init`], with an error that names the cause: makes a context on the first GPU
/// current. Keep the context for as long as you use the GPU.
pub fn quick_init() -> Result<Context, InitError> {
    init()?;
    cust::quick_init().map_err(InitError::Context)
}

fn describe(status: CUresult) -> String {
    let mut text = std::ptr::null();
    // SAFETY: the driver stores null or a pointer to a static C string.
    unsafe {
        sys::cuGetErrorString(status, &mut text);
        if text.is_null() {
            format!("{status:?}")
        } else {
            CStr::from_ptr(text).to_string_lossy().into()
        }
    }
}
