//! The driver's status codes as `cust` has them. It knows only some.

use crate::calls::DriverError;
use cust::{error::CudaError, sys::CUresult};
use std::cell::Cell;

thread_local! {
    /// The latest failure on this thread that `cust` can only call unknown.
    static LATEST_UNKNOWN: Cell<u32> = const { Cell::new(CudaError::UnknownError as u32) };
}

impl DriverError {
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

    /// As `cust` declares a status. The code is kept for whoever converts that back, or prints it.
    pub(crate) fn to_raw(self) -> CUresult {
        _ = CudaError::from(self);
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
        if error.kind() == CudaError::UnknownError {
            LATEST_UNKNOWN.set(error.0);
        }
        error.kind()
    }
}

impl PartialEq<CudaError> for DriverError {
    fn eq(&self, other: &CudaError) -> bool {
        self.kind() == *other
    }
}
