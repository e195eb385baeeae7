//! The driver's status codes as `cust`'s errors. `cust` keeps its own conversion to itself.

use cust::{
    error::{CudaError, CudaResult},
    sys::CUresult,
};

/// Covers what this crate's own calls can return, the lasting faults of an earlier launch included.
pub fn check(status: CUresult) -> CudaResult<()> {
    use CudaError::*;
    let known = [
        InvalidValue,
        OutOfMemory,
        NotInitialized,
        Deinitialized,
        NoDevice,
        InvalidContext,
        InvalidHandle,
        NotFound,
        IllegalAddress,
        LaunchOutOfResources,
        LaunchTimeout,
        ContextIsDestroyed,
        AssertError,
        HardwareStackError,
        IllegalInstruction,
        MisalignedAddress,
        InvalidAddressSpace,
        LaunchFailed,
        NotPermitted,
        NotSupported,
    ];
    if status == CUresult::CUDA_SUCCESS {
        return Ok(());
    }
    Err(known.into_iter().find(|&error| error as u32 == status as u32).unwrap_or(UnknownError))
}
