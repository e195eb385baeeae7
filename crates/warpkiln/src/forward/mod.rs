//! Defines the `cu*` symbols that `cust` calls, each forwarding to the driver.
//!
//! With these in the program, the linker needs no libcuda and the loader looks for none. And every module that
//! `cust` loads, and every status that it gets, passes through [`crate::runtime`].

use crate::{DriverError, runtime};
use cust::{error::CudaError, sys::CUresult};
use std::{
    ffi::{CString, c_char},
    sync::OnceLock,
};
use warpkiln_driver::Driver;

/// Calls the driver's function itself, giving each argument's C type. It is `unsafe`, as that function is.
macro_rules! call_driver {
    ($name:ident($($argument:expr => $ty:ty),*)) => {{
        static TARGET: $crate::forward::Target = $crate::forward::Target::new();
        TARGET.get_or_init(|| $crate::forward::resolve(stringify!($name))).and_then(|address| {
            match std::mem::transmute::<usize, unsafe extern "C" fn($($ty),*) -> u32>(address)($($argument),*) {
                0 => Ok(()),
                code => Err($crate::DriverError(code)),
            }
        })
    }};
}
pub(crate) use call_driver;

/// After `=>`, a function may say what to make of the call's outcome.
macro_rules! forward {
    ($($name:ident($($argument:ident: $ty:ty),*) $(=> $then:expr)?;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $ty),*) -> CUresult {
            const _: unsafe extern "C" fn($($ty),*) -> CUresult = cust::sys::$name;
            // SAFETY: the driver's function of this name has this signature, and our caller answers for the
            // arguments, which are also all that follows the `=>` uses.
            let outcome = unsafe {
                let outcome = call_driver!($name($($argument => $ty),*));
                $(let outcome = $then(outcome);)?
                outcome
            };
            super::finish(stringify!($name), outcome)
        }
    )*};
}

mod functions;

/// A function's address, or what calling it returns without one.
pub type Target = OnceLock<Result<usize, DriverError>>;

pub fn resolve(name: &str) -> Result<usize, DriverError> {
    let driver = match Driver::get() {
        Ok(driver) => driver,
        Err(_) if name == "cuGetErrorString" => {
            return Ok((explain_missing_driver as *const ()).expose_provenance());
        }
        Err(_) => return Err(CudaError::NoDevice.into()),
    };
    let address = driver.symbol(name).ok_or(CudaError::NotSupported)?;
    Ok(address.as_ptr().expose_provenance())
}

/// `cust` asks the driver for the text of an error, and printing panics if that fails too.
unsafe extern "C" fn explain_missing_driver(_: CUresult, text: *mut *const c_char) -> u32 {
    static MESSAGE: OnceLock<CString> = OnceLock::new();
    let message = MESSAGE.get_or_init(|| {
        // On one line, since `cust` prints it with escapes.
        let error = Driver::get().err().map(ToString::to_string).unwrap_or_default();
        CString::new(error.replace("\n  - ", "; ").replace('\n', "; ")).unwrap_or_default()
    });
    // SAFETY: `cuGetErrorString`'s caller passes a place for one pointer.
    unsafe { text.write(message.as_ptr()) };
    CUresult::CUDA_SUCCESS as u32
}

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

/// What follows every call of the function `name`.
#[inline]
pub fn finish(name: &str, outcome: Result<(), DriverError>) -> CUresult {
    runtime::printing::catch_up();
    match outcome {
        Ok(()) => CUresult::CUDA_SUCCESS,
        Err(error) => {
            // `cust` calls these as it drops things, and then ignores the status.
            let is_cleanup =
                ["Destroy", "Free", "Release", "Unload"].iter().any(|word| name.contains(word));
            runtime::faults::note(runtime::current_context(), error, !is_cleanup);
            error.to_raw()
        }
    }
}
