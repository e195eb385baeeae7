//! What the driver says of a GPU.

use super::{Result, call};

/// Values of `CUdevice_attribute`.
#[derive(Clone, Copy)]
pub enum Attribute {
    Multiprocessors = 16,
    ThreadsPerMultiprocessor = 39,
    CapabilityMajor = 75,
    CapabilityMinor = 76,
    MostSharedBytesPerBlock = 97,
}

impl Attribute {
    pub fn of(self, device: i32) -> Result<u32> {
        let mut value = 0;
        // SAFETY: the signature is that of cuda.h, and the out-pointer is to a local.
        unsafe {
            call!(cuDeviceGetAttribute(&mut value => *mut u32, self as u32 => u32, device => i32))
        }
        .map(|()| value)
    }
}

/// That of the current context.
pub fn current_device() -> Result<i32> {
    let mut device = 0;
    // SAFETY: as above.
    unsafe { call!(cuCtxGetDevice(&mut device => *mut i32)) }.map(|()| device)
}

pub fn memory_of(device: i32) -> Result<u64> {
    let mut bytes = 0;
    // SAFETY: as above.
    unsafe { call!(cuDeviceTotalMem_v2(&mut bytes => *mut usize, device => i32)) }
        .map(|()| bytes as u64)
}

pub fn device_count() -> Result<u32> {
    let mut count = 0;
    // SAFETY: as above.
    unsafe { call!(cuDeviceGetCount(&mut count => *mut u32)) }.map(|()| count)
}
