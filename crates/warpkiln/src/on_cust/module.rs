use crate::calls::DriverError;
use cust::{
    error::CudaError,
    module::Module,
    sys::{self, CUjit_option, CUresult},
};
use std::{
    ffi::{CStr, CString, c_void},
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
        "this module is PTX {}, from CUDA {}, but the driver is for CUDA {} and takes PTX up to {}\n\
         help: upgrade the driver, or build with an older toolkit (`warpkiln setup --cuda RELEASE`, then WARPKILN_CUDA=RELEASE)",
        dotted(*ptx), dotted(versions::cuda_for_ptx(*ptx)), dotted(*driver), dotted(versions::newest_ptx(*driver))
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

/// Like [`Module::from_ptx`], which calls a driver that is too old only an `UnknownError`.
pub fn load_ptx(ptx: &str) -> Result<Module, LoadError> {
    let text = CString::new(ptx).map_err(|_| LoadError::Refused {
        error: CudaError::InvalidPtx.into(),
        log: "it holds a NUL".into(),
    })?;
    Module::from_ptx_cstr(&text, &[]).map_err(|error| {
        match (Ptx::parse(ptx).version, Driver::get().map(Driver::cuda_version)) {
            (Some(ptx), Ok(driver)) if ptx > versions::newest_ptx(driver) => {
                LoadError::DriverTooOld { ptx, driver }
            }
            _ => LoadError::Refused { error: error.into(), log: compiler_log(&text) },
        }
    })
}

/// `cust` asks for no log, so the failure is repeated with one.
fn compiler_log(ptx: &CStr) -> String {
    let (mut log, mut module) = (vec![0u8; 8192], ptr::null_mut());
    let mut options =
        [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values =
        [log.as_mut_ptr().cast::<c_void>(), ptr::without_provenance_mut(log.len() - 1)];
    // SAFETY: two options with two values, which describe `log`. A module that loads after all is unloaded.
    unsafe {
        if sys::cuModuleLoadDataEx(
            &mut module,
            ptx.as_ptr().cast(),
            2,
            options.as_mut_ptr(),
            values.as_mut_ptr(),
        ) == CUresult::CUDA_SUCCESS
        {
            sys::cuModuleUnload(module);
        }
    }
    CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy().into()
}
