//! A buffer's bytes, on either kind of device.

use crate::{
    device::Device,
    error::{Result, require},
};
use std::{alloc::Layout, sync::Arc};

/// What the driver promises. The CPU's buffers have the same, so that kernels may count on it.
pub const ALIGNMENT: usize = 256;

pub struct Allocation {
    pub device: Device,
    pub address: u64,
    layout: Layout,
    /// Set on the copy that a capture holds, which is the one that frees.
    is_deferred: bool,
}

impl Allocation {
    pub fn new(device: &Device, count: usize, size: usize) -> Result<Arc<Self>> {
        device.refuse_in_capture("make a buffer")?;
        // Never of no size, so that even an empty slice has an aligned address that is not null.
        let layout = count
            .checked_mul(size)
            .and_then(|bytes| Layout::from_size_align(bytes.max(1), ALIGNMENT).ok());
        // SAFETY: the layout has a size.
        let address =
            layout.map_or(Ok(0), |layout| unsafe { device.backend().allocate(layout) })?;
        require!(
            address != 0,
            "there is no room for {count} values of {size} bytes\nhelp: use a smaller buffer"
        );
        Ok(Arc::new(Self {
            device: device.clone(),
            address,
            layout: layout.expect("it was allocated"),
            is_deferred: false,
        }))
    }

    /// # Safety
    /// `bytes` at `from` may be read, and fit at the address `to` within this allocation.
    pub unsafe fn write(&self, to: u64, from: *const u8, bytes: usize) -> Result<()> {
        self.device.refuse_in_capture("upload")?;
        // SAFETY: as the caller promises.
        unsafe { self.device.backend().write(to, from, bytes) }
    }

    /// # Safety
    /// `bytes` at `to` may be written, and as many lie at the address `from` within this allocation.
    pub unsafe fn read(&self, to: *mut u8, from: u64, bytes: usize) -> Result<()> {
        // First, so that nothing is copied from a kernel that failed halfway through a value.
        self.device.synchronize()?;
        // SAFETY: as the caller promises.
        unsafe { self.device.backend().read(to, from, bytes) }
    }

    pub fn zero(&self) -> Result<()> {
        // SAFETY: it is this allocation, whole.
        unsafe { self.device.backend().zero(self.address, self.layout.size()) }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // A stream that is capturing cannot be waited for.
        if !self.is_deferred && self.device.is_capturing() {
            let device = self.device.clone();
            return drop(self.device.hold_in_capture(Self { device, is_deferred: true, ..*self }));
        }
        // SAFETY: `new` made it with this layout.
        unsafe { self.device.backend().free(self.address, self.layout) }
    }
}
