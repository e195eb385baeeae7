//! Defines the `cu*` symbols that `cust` calls, each forwarding to the driver.
//!
//! With these in the program, the linker needs no libcuda and the loader looks for none. And every module that
//! `cust` loads, and every status that it gets, passes through [`crate::runtime`].

use crate::calls::{DriverError, call_driver};
use cust::{error::CudaError, sys::CUresult};
use std::ffi::c_char;

/// What is in brackets is made before the call and dropped after it. After `=>`, a function may say what to make of the call's outcome.
macro_rules! forward {
    ($($name:ident($($argument:ident: $ty:ty),*) $([$held:expr])? $(=> $then:expr)?;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $ty),*) -> CUresult {
            const _: unsafe extern "C" fn($($ty),*) -> CUresult = cust::sys::$name;
            $(let _held = $held;)?
            // SAFETY: the driver's function of this name has this signature, and our caller answers for the
            // arguments, which are also all that follows the `=>` uses.
            let outcome = unsafe {
                let outcome = call_driver!($name($($argument => $ty),*));
                $(let outcome = $then(outcome);)?
                outcome
            };
            runtime::finish(stringify!($name), outcome).map_or_else(DriverError::to_raw, |()| CUresult::CUDA_SUCCESS)
        }
    )*};
}

mod functions;

/// `cust` has lost the code of an error that it calls unknown, so the text is that of the thread's latest.
///
/// # Safety
/// As for `cuGetErrorString`.
unsafe fn describe_latest_unknown(asked: CUresult, text: *mut *const c_char) {
    if asked == CUresult::CUDA_ERROR_UNKNOWN {
        let (latest, mut found) = (DriverError::from(CudaError::UnknownError), std::ptr::null());
        // SAFETY: the signature is that of cuda.h, and each pointer is a place for one.
        unsafe {
            if call_driver!(cuGetErrorString(latest.code() => u32, &mut found => *mut *const c_char)).is_ok() {
                text.write(found);
            }
        }
    }
}
