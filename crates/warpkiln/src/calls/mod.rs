//! The one way to the driver's functions, each of which is looked up when it is first called.

pub mod init;
mod status;

pub use status::DriverError;

use std::{
    ffi::{CString, c_char, c_void},
    ptr,
    sync::OnceLock,
};
use warpkiln_driver::Driver;

/// A context, stream, module, function or graph of the driver's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Handle(pub *mut c_void);

// SAFETY: only the driver reads through it, and that takes calls from any thread.
unsafe impl Send for Handle {}
// SAFETY: likewise.
unsafe impl Sync for Handle {}

impl Handle {
    pub const NULL: Self = Self(ptr::null_mut());
}

/// Calls the driver's function itself, giving each argument's C type. It is `unsafe`, as that function is.
macro_rules! call_driver {
    ($name:ident $arguments:tt) => {{
        static TARGET: $crate::calls::Target = $crate::calls::Target::new();
        TARGET.get_or_init(|| $crate::calls::resolve(stringify!($name))).and_then(
            |address| match warpkiln_driver::call_at!(
                std::ptr::with_exposed_provenance_mut(address),
                $arguments
            ) {
                0 => Ok(()),
                code => Err($crate::calls::DriverError(code)),
            },
        )
    }};
}
pub(crate) use call_driver;

/// A function's address, or what calling it returns without one.
pub type Target = OnceLock<Result<usize, DriverError>>;

pub fn resolve(name: &str) -> Result<usize, DriverError> {
    let driver = match Driver::get() {
        Ok(driver) => driver,
        Err(_) if name == "cuGetErrorString" => {
            return Ok((explain_missing_driver as *const ()).expose_provenance());
        }
        Err(_) => return Err(DriverError::NO_DEVICE),
    };
    let address = driver.symbol(name).ok_or(DriverError::NOT_SUPPORTED)?;
    Ok(address.as_ptr().expose_provenance())
}

/// `cust` asks the driver for the text of an error, and printing panics if that fails too.
unsafe extern "C" fn explain_missing_driver(_: u32, text: *mut *const c_char) -> u32 {
    static MESSAGE: OnceLock<CString> = OnceLock::new();
    let message = MESSAGE.get_or_init(|| {
        // On one line, since `cust` prints it with escapes.
        let error = Driver::get().err().map(ToString::to_string).unwrap_or_default();
        CString::new(error.replace("\n  - ", "; ").replace('\n', "; ")).unwrap_or_default()
    });
    // SAFETY: `cuGetErrorString`'s caller passes a place for one pointer.
    unsafe { text.write(message.as_ptr()) };
    0
}
