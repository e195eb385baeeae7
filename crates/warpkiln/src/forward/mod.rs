//! Defines the `cu*` symbols that `cust` calls, each forwarding to the driver.
//!
//! With these in the program, the linker needs no libcuda and the loader looks for none.

use cust::sys::CUresult;
use std::{
    ffi::{CString, c_char},
    sync::OnceLock,
};
use warpkiln_driver::Driver;

macro_rules! forward {
    ($($name:ident($($argument:ident: $ty:ty),*);)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $ty),*) -> CUresult {
            const _: unsafe extern "C" fn($($ty),*) -> CUresult = cust::sys::$name;
            static TARGET: super::Target = super::Target::new();
            match *TARGET.get_or_init(|| super::resolve(stringify!($name))) {
                Ok(address) => {
                    // SAFETY: the address is that of the driver's function of this name, which has
                    // this signature. Our caller answers for the arguments.
                    super::known_status(unsafe {
                        std::mem::transmute::<usize, unsafe extern "C" fn($($ty),*) -> u32>(address)($($argument),*)
                    })
                }
                Err(status) => status,
            }
        }
    )*};
}

mod functions;

/// A function's address, or what calling it returns without one.
type Target = OnceLock<Result<usize, CUresult>>;

fn resolve(name: &str) -> Result<usize, CUresult> {
    let driver = match Driver::get() {
        Ok(driver) => driver,
        Err(_) if name == "cuGetErrorString" => {
            return Ok((explain_missing_driver as *const ()).expose_provenance());
        }
        Err(_) => return Err(CUresult::CUDA_ERROR_NO_DEVICE),
    };
    let address = driver.symbol(name).ok_or(CUresult::CUDA_ERROR_NOT_SUPPORTED)?;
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

/// `CUresult` is a Rust enum from CUDA 11, and newer drivers have codes that it lacks.
#[inline]
pub fn known_status(status: u32) -> CUresult {
    // Drivers report a trap as one or the other.
    if [CUresult::CUDA_ERROR_LAUNCH_FAILED as u32, CUresult::CUDA_ERROR_ILLEGAL_INSTRUCTION as u32]
        .contains(&status)
    {
        crate::panic::print_unless_the_driver_has();
    }
    match status {
        0..=8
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
        | 900..=911
        | 999 => {
            // SAFETY: these are the enum's discriminants.
            unsafe { std::mem::transmute::<u32, CUresult>(status) }
        }
        _ => CUresult::CUDA_ERROR_UNKNOWN,
    }
}
