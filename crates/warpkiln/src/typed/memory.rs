//! A buffer's bytes, on either kind of device.

use super::{Device, Result, error::require};
use cust::sys;
use std::{alloc::Layout, ptr, sync::Arc};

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
        let mut address = 0;
        if let Some(layout) = layout {
            match device.as_gpu() {
                // SAFETY: the out-pointer is to a local.
                Some(gpu) => gpu.call("make a buffer", |_| unsafe {
                    sys::cuMemAlloc_v2(&mut address, layout.size())
                })?,
                // SAFETY: the layout has a size.
                None => address = unsafe { std::alloc::alloc(layout) }.expose_provenance() as u64,
            }
        }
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
        let Some(gpu) = self.device.as_gpu() else {
            let _turn = self.device.cpu_turn();
            // SAFETY: as the caller promises, and it is our turn.
            unsafe { on_host(to).copy_from_nonoverlapping(from, bytes) };
            return Ok(());
        };
        // SAFETY: as the caller promises. The wait is for memory that is pinned, which the driver reads later.
        gpu.call("upload", |stream| unsafe {
            sys::cuMemcpyHtoDAsync_v2(to, from.cast(), bytes, stream)
        })?;
        gpu.synchronize()
    }

    /// # Safety
    /// `bytes` at `to` may be written, and as many lie at the address `from` within this allocation.
    pub unsafe fn read(&self, to: *mut u8, from: u64, bytes: usize) -> Result<()> {
        // First, so that nothing is copied from a kernel that failed halfway through a value.
        self.device.synchronize()?;
        let Some(gpu) = self.device.as_gpu() else {
            let _turn = self.device.cpu_turn();
            // SAFETY: as the caller promises, and it is our turn.
            unsafe { to.copy_from_nonoverlapping(on_host(from), bytes) };
            return Ok(());
        };
        // SAFETY: as the caller promises, and the copy ends before this returns.
        gpu.call("download", |stream| unsafe {
            sys::cuMemcpyDtoHAsync_v2(to.cast(), from, bytes, stream)
        })?;
        gpu.synchronize()
    }

    pub fn zero(&self) -> Result<()> {
        match self.device.as_gpu() {
            // SAFETY: it is this allocation, whole.
            Some(gpu) => gpu.call("clear a buffer", |stream| unsafe {
                sys::cuMemsetD8Async(self.address, 0, self.layout.size(), stream)
            }),
            None => {
                let _turn = self.device.cpu_turn();
                // SAFETY: likewise, and it is our turn.
                unsafe { on_host(self.address).write_bytes(0, self.layout.size()) };
                Ok(())
            }
        }
    }
}

fn on_host(address: u64) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address as usize)
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let Some(gpu) = self.device.as_gpu() else {
            // SAFETY: `new` made it with this layout. A launch on the CPU ends before its borrows do.
            return unsafe { std::alloc::dealloc(on_host(self.address), self.layout) };
        };
        // A stream that is capturing cannot be waited for.
        if !self.is_deferred && self.device.is_capturing() {
            let device = self.device.clone();
            return drop(self.device.hold_in_capture(Self { device, is_deferred: true, ..*self }));
        }
        // If the wait fails, a kernel may still run, so the memory is left to the context.
        if gpu.wait_in_drop() {
            // SAFETY: `new` made it, and no launch that could use it is left.
            _ = gpu.call("free a buffer", |_| unsafe { sys::cuMemFree_v2(self.address) });
        }
    }
}
