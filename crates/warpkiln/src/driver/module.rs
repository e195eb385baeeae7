use super::launch::Function;
use crate::{
    calls::{DriverError, Handle, call_driver},
    runtime::{self, call},
};
use std::{
    ffi::{CStr, CString, c_char, c_void},
    fmt, ptr,
};
use warpkiln_driver::{Driver, versions};
use warpkiln_ptx::Ptx;

/// Why PTX did not load. It prints as a message with a way to fix it, through `unwrap` and `main` too.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The toolkit that made the PTX is newer than the driver. Each version is a major and a minor.
    #[error(
        "this module is PTX {}, from CUDA {}, but the driver is for CUDA {} and takes PTX up to {}\n{}",
        dotted(*ptx), dotted(versions::cuda_for_ptx(*ptx)), dotted(*driver), dotted(versions::newest_ptx(*driver)),
        Driver::get().map(Driver::help_for_newer_ptx).unwrap_or_default()
    )]
    DriverTooOld {
        /// The module's PTX version.
        ptx: (u32, u32),
        /// The CUDA release that the driver is for.
        driver: (u32, u32),
    },

    /// Any other refusal.
    #[error("the driver did not load the module: {error}\n{log}")]
    Refused {
        /// The driver's status.
        error: DriverError,
        /// What the driver's compiler said.
        log: String,
    },
}

fn dotted((major, minor): (u32, u32)) -> String {
    format!("{major}.{minor}")
}

impl fmt::Debug for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Loads a module into the current context.
pub fn load_ptx(ptx: &str) -> Result<Handle, LoadError> {
    let text = CString::new(ptx).map_err(|_| LoadError::Refused {
        error: DriverError::INVALID_PTX,
        log: "it holds a NUL".into(),
    })?;
    let mut log = vec![0; 8192];
    let is_for_debugger = ptx
        .lines()
        .find(|line| line.starts_with(".target"))
        .is_some_and(|line| line.contains("debug"));
    // SAFETY: the text ends in a NUL.
    unsafe { load(text.as_bytes_with_nul(), &mut log, is_for_debugger) }.map_err(|error| {
        match (Ptx::parse(ptx).version, Driver::get().map(Driver::cuda_version)) {
            (Some(ptx), Ok(driver)) if ptx > versions::newest_ptx(driver) => {
                LoadError::DriverTooOld { ptx, driver }
            }
            _ => {
                let log =
                    CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy().into();
                LoadError::Refused { error, log }
            }
        }
    })
}

/// # Safety
/// ptxas made it.
pub unsafe fn load_cubin(cubin: &[u8]) -> Result<Handle, DriverError> {
    // SAFETY: a cubin states its own length.
    unsafe { load(cubin, &mut [0; 256], false) }
}

/// # Safety
/// `image` is PTX that ends in a NUL, or a whole cubin.
unsafe fn load(image: &[u8], log: &mut [u8], is_for_debugger: bool) -> Result<Handle, DriverError> {
    /// `CU_JIT_ERROR_LOG_BUFFER` and its size, and `CU_JIT_GENERATE_DEBUG_INFO`.
    const OPTIONS: [u32; 3] = [5, 6, 11];
    let count = 2 + u32::from(is_for_debugger);
    let mut values = [
        log.as_mut_ptr().cast::<c_void>(),
        ptr::without_provenance_mut(log.len() - 1),
        ptr::without_provenance_mut(1),
    ];
    let mut module = Handle::NULL;
    // SAFETY: the signature is that of cuda.h, with a value for each option. The first two describe `log`.
    let loaded = unsafe {
        call_driver!(cuModuleLoadDataEx(
            &mut module => *mut Handle, image.as_ptr() => *const u8, count => u32, OPTIONS.as_ptr() => *const u32,
            values.as_mut_ptr() => *mut *mut c_void
        ))
        .and_then(|()| runtime::serve(module, Some(image)))
    };
    runtime::finish("cuModuleLoadDataEx", loaded).map(|()| module)
}

/// # Safety
/// The module stays loaded for as long as the result is used.
pub unsafe fn function(module: Handle, name: &str) -> Result<Function, DriverError> {
    let (name, mut function) = (CString::new(name).unwrap_or_default(), Handle::NULL);
    // SAFETY: as the caller promises; the signature is that of cuda.h.
    unsafe {
        call!(cuModuleGetFunction(&mut function => *mut Handle, module => Handle, name.as_ptr() => *const c_char))?;
        Ok(Function::from_raw(function))
    }
}

/// # Safety
/// The module is loaded, none of its kernels runs, and it is not used again.
pub unsafe fn unload(module: Handle) {
    let _forgotten = runtime::forget_module(module);
    // SAFETY: as the caller promises.
    _ = unsafe { call!(cuModuleUnload(module => Handle)) };
}
