//! A buffer's bytes, on either kind of device.

use crate::{
    backend::Memory,
    device::Device,
    error::{Result, require},
    stream::{Claim, Resource, Uses, Work},
};
use cuda_std::DeviceData;
use std::{alloc::Layout, sync::Arc};

/// What the driver promises. The CPU's buffers have the same, so that kernels may count on it.
const ALIGNMENT: usize = 256;

pub struct Allocation {
    pub device: Device,
    pub address: u64,
    pub is_on_cpu: bool,
    /// `None` for someone else's memory.
    owned: Option<(Layout, Memory)>,
    uses: Uses,
}

impl Allocation {
    /// It belongs to `device`, and is made in the order of `stream`. The caller's next step writes all of it there.
    pub fn new<T: DeviceData>(
        device: &Device,
        stream: &Device,
        count: usize,
        memory: Memory,
    ) -> Result<Arc<Self>> {
        // Naming it checks a derived type's fields.
        const {
            assert!(
                T::LAYOUT != 0 && align_of::<T>() <= ALIGNMENT,
                "a buffer is aligned to only 256 bytes"
            )
        };
        // Never of no size, so that even an empty slice has an aligned address that is not null.
        let size = size_of::<T>();
        let layout = count
            .checked_mul(size)
            .and_then(|bytes| Layout::from_size_align(bytes.max(1), ALIGNMENT).ok());
        // SAFETY: the layout has a size.
        let allocate =
            || layout.map_or(Ok(0), |layout| unsafe { stream.backend().allocate(layout, memory) });
        let address = stream.0.submit(Work::Immediate("make a buffer"), &[], allocate)?;
        require!(
            address != 0,
            "there is no room for {count} values of {size} bytes\nhelp: use a smaller buffer"
        );
        let uses = if memory == Memory::Pinned { Uses::marking_ends() } else { Uses::default() };
        Ok(Arc::new(Self {
            device: device.clone(),
            address,
            is_on_cpu: device.is_cpu(),
            owned: layout.map(|layout| (layout, memory)),
            uses,
        }))
    }

    /// Other streams will wait for the work that is in the device's by now.
    pub fn foreign(device: &Device, address: u64) -> Result<Arc<Self>> {
        let allocation = Arc::new(Self {
            device: device.clone(),
            address,
            is_on_cpu: device.is_cpu(),
            owned: None,
            uses: device.0.has_written(),
        });
        if device.0.is_capturing() {
            device.0.submit(
                Work::Recordable("make a buffer", ""),
                &[allocation.claim(true)],
                || Ok(()),
            )?;
        }
        Ok(allocation)
    }

    #[inline]
    pub fn claim(self: &Arc<Self>, writes: bool) -> Claim {
        Claim { resource: self.clone(), writes }
    }
}

impl Resource for Allocation {
    fn uses(&self) -> &Uses {
        &self.uses
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let (address, owned) = (self.address, self.owned);
        if owned.is_none() && self.device.0.is_alone_in(&mut self.uses) {
            return;
        }
        self.device.0.retire(&mut self.uses, move |backend| {
            if let Some((layout, memory)) = owned {
                // SAFETY: `new` made it so, and the stream waits for all its uses.
                unsafe { backend.free(address, layout, memory) }
            }
        })
    }
}
