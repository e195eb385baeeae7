//! The driver's status codes, of which `cust` knows only some.

use cust::{error::CudaError, sys::CUresult};
use std::{cell::Cell, fmt};
use warpkiln_driver::Driver;

/// A status of the driver's other than success. It prints as the driver's own description, and its number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct DriverError(pub(crate) u32);

thread_local! {
    /// The latest failure on this thread that `cust` can only call unknown.
    static LATEST_UNKNOWN: Cell<u32> = const { Cell::new(CudaError::UnknownError as u32) };
}

impl DriverError {
    /// Its `CUresult`, as a number.
    pub fn code(self) -> u32 {
        self.0
    }

    /// `cust`'s name for it, which is `UnknownError` for one that is newer than `cust`.
    pub fn kind(self) -> CudaError {
        match self.0 {
            1..=8
            | 100
            | 101
            | 200..=202
            | 205..=213
            | 215..=220
            | 300..=304
            | 400
            | 500
            | 600
            | 700..=705
            | 708..=719
            | 800
            | 801 => {
                // SAFETY: those are discriminants of the pinned `cust`'s enum, which is `repr(u32)`.
                unsafe { std::mem::transmute::<u32, CudaError>(self.0) }
            }
            _ => CudaError::UnknownError,
        }
    }

    /// Whether it is a kernel's fault, which every later call in the context returns too.
    pub(crate) fn is_lasting(self) -> bool {
        matches!(self.0, 700 | 702 | 710 | 714..=719)
    }

    /// As `cust` declares a status. The code is kept for whoever converts that back, or prints it.
    pub(crate) fn to_raw(self) -> CUresult {
        if self.kind() == CudaError::UnknownError {
            LATEST_UNKNOWN.set(self.0);
        }
        match self.0 {
            1..=8
            | 34
            | 100..=102
            | 200..=202
            | 205..=224
            | 300..=304
            | 400..=401
            | 500
            | 600
            | 700..=705
            | 708..=720
            | 800..=809
            | 900..=911 => {
                // SAFETY: those are the enum's discriminants.
                unsafe { std::mem::transmute::<u32, CUresult>(self.0) }
            }
            _ => CUresult::CUDA_ERROR_UNKNOWN,
        }
    }
}

/// For the result of a call that this thread has just made.
impl From<CudaError> for DriverError {
    fn from(error: CudaError) -> Self {
        Self(if error == CudaError::UnknownError { LATEST_UNKNOWN.get() } else { error as u32 })
    }
}

impl From<DriverError> for CudaError {
    fn from(error: DriverError) -> Self {
        error.kind()
    }
}

impl PartialEq<CudaError> for DriverError {
    fn eq(&self, other: &CudaError) -> bool {
        self.kind() == *other
    }
}

impl fmt::Display for DriverError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match Driver::get() {
            Ok(driver) => write!(f, "{} (CUDA error {})", driver.describe(self.0), self.0),
            Err(missing) => missing.fmt(f),
        }
    }
}

impl fmt::Debug for DriverError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for DriverError {}

/// For the status of a call that this thread has just made.
#[inline]
pub fn check(status: CUresult) -> Result<(), DriverError> {
    match status {
        CUresult::CUDA_SUCCESS => Ok(()),
        CUresult::CUDA_ERROR_UNKNOWN => Err(CudaError::UnknownError.into()),
        other => Err(DriverError(other as u32)),
    }
}
