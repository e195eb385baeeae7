//! The few driver calls that diagnosis needs, without `cust`.

use crate::{Driver, versions};
use std::{
    ffi::{CStr, c_char, c_int, c_void},
    path::PathBuf,
    ptr,
};

const NO_DEVICE: u32 = 100;
const NOT_SUPPORTED: u32 = 801;
/// `CUDA_ERROR_SYSTEM_DRIVER_MISMATCH` and `CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE`.
const MISMATCH: [u32; 2] = [803, 804];
const CAPABILITY_ATTRIBUTES: [c_int; 2] = [75, 76];

/// Why a driver that loaded cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum CallError {
    #[error(
        "the driver at {0} sees no GPU\nhelp: check `nvidia-smi`, and CUDA_VISIBLE_DEVICES if it is set"
    )]
    NoDevice(PathBuf),

    #[error(
        "the driver's library {path} is version {library}, but the loaded kernel module is {module}\n\
         help: after a driver upgrade, restart the machine; if that library is a toolkit's compat copy, take its folder off LD_LIBRARY_PATH"
    )]
    Mismatch { path: PathBuf, library: String, module: String },

    #[error(
        "{call} failed in the driver at {path}: {description} (CUDA error {status})\nhelp: check that `nvidia-smi` works; after a driver upgrade or a GPU fault, restart the machine"
    )]
    Failed { path: PathBuf, call: &'static str, status: u32, description: String },
}

/// One GPU.
#[derive(Clone, Debug)]
pub struct Gpu {
    /// Its product name.
    pub name: String,
    /// Its compute capability, as major and minor.
    pub capability: (u32, u32),
}

/// Calls the driver's function at an address, giving each argument's C type, and returns its status. It is `unsafe`,
/// as that function is.
#[macro_export]
macro_rules! call_at {
    ($address:expr, ($($argument:expr => $ty:ty),*)) => {
        ::std::mem::transmute::<*mut ::std::ffi::c_void, unsafe extern "C" fn($($ty),*) -> u32>($address)($($argument),*)
    };
}

macro_rules! status {
    ($driver:expr, $name:ident $arguments:tt) => {
        match $driver.symbol(stringify!($name)) {
            // SAFETY: each use states the signature in cuda.h, and passes pointers that are valid for the call.
            Some(address) => unsafe { call_at!(address.as_ptr(), $arguments) },
            None => NOT_SUPPORTED,
        }
    };
}

macro_rules! call {
    ($driver:expr, $name:ident $arguments:tt) => {
        $driver.check(stringify!($name), status!($driver, $name $arguments))
    };
}

impl Driver {
    /// `cuInit`, with an error that names the cause.
    pub fn start(&self) -> Result<(), CallError> {
        call!(self, cuInit(0 => u32))
    }

    /// Starts the driver and lists its GPUs.
    pub fn gpus(&self) -> Result<Vec<Gpu>, CallError> {
        self.start()?;
        let mut count = 0;
        call!(self, cuDeviceGetCount(&mut count => *mut c_int))?;
        if count == 0 {
            return Err(CallError::NoDevice(self.path().into()));
        }
        (0..count).map(|ordinal| self.gpu(ordinal)).collect()
    }

    fn gpu(&self, ordinal: c_int) -> Result<Gpu, CallError> {
        let (mut device, mut name, mut capability) = (0, [0u8; 256], [0; 2]);
        call!(self, cuDeviceGet(&mut device => *mut c_int, ordinal => c_int))?;
        call!(self, cuDeviceGetName(name.as_mut_ptr() => *mut u8, 255 => c_int, device => c_int))?;
        for (value, attribute) in capability.iter_mut().zip(CAPABILITY_ATTRIBUTES) {
            call!(self, cuDeviceGetAttribute(value => *mut u32, attribute => c_int, device => c_int))?;
        }
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into();
        Ok(Gpu { name, capability: capability.into() })
    }

    /// Runs one thread of a kernel on the first GPU, and returns what it left in `value`. What it
    /// allocates is kept until the process ends.
    ///
    /// # Safety
    /// The image is PTX or a whole cubin. The kernel's only parameter is a pointer to one `u32`.
    pub unsafe fn run_once(
        &self,
        image: &[u8],
        kernel: &CStr,
        mut value: u32,
    ) -> Result<u32, CallError> {
        type Handle = *mut c_void;
        let image = [image, b"\0"].concat();
        let [mut context, mut module, mut function]: [Handle; 3] = [ptr::null_mut(); 3];
        let (mut device, mut memory) = (0, 0u64);
        self.start()?;
        call!(self, cuDeviceGet(&mut device => *mut c_int, 0 => c_int))?;
        call!(self, cuDevicePrimaryCtxRetain(&mut context => *mut Handle, device => c_int))?;
        call!(self, cuCtxSetCurrent(context => Handle))?;
        call!(self, cuModuleLoadData(&mut module => *mut Handle, image.as_ptr() => *const u8))?;
        call!(self, cuModuleGetFunction(&mut function => *mut Handle, module => Handle, kernel.as_ptr() => *const c_char))?;
        call!(self, cuMemAlloc_v2(&mut memory => *mut u64, 4 => usize))?;
        call!(self, cuMemcpyHtoD_v2(memory => u64, &value => *const u32, 4 => usize))?;
        let params = [&raw const memory];
        call!(self, cuLaunchKernel(
            function => Handle, 1 => u32, 1 => u32, 1 => u32, 1 => u32, 1 => u32, 1 => u32, 0 => u32,
            ptr::null_mut() => Handle, params.as_ptr() => *const *const u64, ptr::null_mut() => Handle
        ))?;
        call!(self, cuMemcpyDtoH_v2(&mut value => *mut u32, memory => u64, 4 => usize))?;
        Ok(value)
    }

    /// Turns the status of the driver function `call` into an error that names the cause.
    pub fn check(&self, call: &'static str, status: u32) -> Result<(), CallError> {
        let path = || self.path().to_owned();
        match status {
            0 => Ok(()),
            NO_DEVICE => Err(CallError::NoDevice(path())),
            _ if MISMATCH.contains(&status) => {
                let or_unknown = |version: Option<String>| version.unwrap_or("unknown".into());
                let library = or_unknown(versions::library_version(self.path()));
                Err(CallError::Mismatch {
                    path: path(),
                    library,
                    module: or_unknown(self.kernel_module.clone()),
                })
            }
            _ => Err(CallError::Failed {
                path: path(),
                call,
                status,
                description: self.describe(status),
            }),
        }
    }

    /// What the driver says that a status means.
    pub fn describe(&self, status: u32) -> String {
        let mut text = ptr::null();
        status!(self, cuGetErrorString(status => u32, &mut text => *mut *const c_char));
        if text.is_null() {
            return "no description".into();
        }
        // SAFETY: the driver stored a pointer to a static C string.
        unsafe { CStr::from_ptr(text) }.to_string_lossy().into()
    }
}
