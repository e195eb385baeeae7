//! Moving values to, from and within a device.

use super::{
    allocation::Allocation,
    view::{View, ViewMut},
};
use crate::{
    backend::Memory,
    device::Device,
    error::{Result, require},
    stream::Work,
};
use cuda_std::DeviceData;
use std::mem::MaybeUninit;

impl Device {
    /// Starts a copy in this stream, and returns at once. Each side is a [`Buffer`](crate::Buffer) or
    /// [`Pinned`](crate::Pinned) memory, or a view of one.
    pub fn copy<'a, T: DeviceData>(
        &self,
        from: impl Into<View<'a, T>>,
        to: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let (from, ViewMut(to)) = (from.into(), to.into());
        same_length(to.length, from.length)?;
        for owner in [&from.allocation.device, &to.allocation.device] {
            require!(
                owner.shares_memory_with(self),
                "cannot copy on {self}, with a buffer of another `Device`, on {owner}\nhelp: use `copy_from_buffer`"
            );
        }
        let claims = [from.allocation.claim(false), to.allocation.claim(true)];
        // SAFETY: they are equally long, the borrows keep them apart, and the claims keep them until the copy ends.
        self.0.submit(Work::Recordable("copy", ""), &claims, || unsafe {
            self.backend().copy(to.address, from.address, to.bytes())
        })
    }

    pub(super) fn write<T: DeviceData>(&self, values: &[T], to: View<T>) -> Result<()> {
        same_length(to.length, values.len())?;
        // A graph needs a source that lasts as long as it does.
        if let Some(beside) = self.outside_capture()? {
            let source = Allocation::new::<T>(self, &beside, values.len(), Memory::Device)?;
            beside.write(values, View::whole(&source, values.len()))?;
            return self.copy(View::whole(&source, values.len()), ViewMut(to));
        }
        // SAFETY: the view is as long as the slice, which is borrowed until the wait has ended.
        self.0.submit(Work::Immediate("upload"), &[to.allocation.claim(true)], || unsafe {
            self.backend().write(to.address, values.as_ptr().cast(), to.bytes())
        })?;
        self.synchronize()
    }

    pub(super) fn fill<T: DeviceData>(&self, value: T, to: View<T>) -> Result<()> {
        let (bytes, size) = (bytes_of(value), to.bytes());
        let repeats = |&period: &usize| {
            to.address.is_multiple_of(period as u64)
                && bytes.len().is_multiple_of(period)
                && bytes.chunks(period).all(|chunk| chunk == &bytes[..period])
        };
        let (work, claims) = (Work::Recordable("fill a buffer", ""), [to.allocation.claim(true)]);
        if size == 0 {
            return self.0.submit(work, &claims, || Ok(()));
        } else if let Some(period) = [1, 2, 4].into_iter().find(repeats) {
            // SAFETY: the pattern makes whole values, and they fill the view.
            return self.0.submit(work, &claims, || unsafe {
                self.backend().set(to.address, &bytes[..period], size / period)
            });
        }
        // The first value is set a piece at a time, and then each copy doubles what is set.
        let piece =
            if to.address.is_multiple_of(4) && bytes.len().is_multiple_of(4) { 4 } else { 1 };
        let is_small = bytes.len() / piece <= 64;
        if !is_small {
            self.write(&[value], to.view(..1))?;
        }
        // SAFETY: all of it lies within the view, and ends as whole values.
        self.0.submit(work, &claims, || unsafe {
            for (pattern, address) in
                bytes.chunks(piece).zip((to.address..).step_by(piece)).filter(|_| is_small)
            {
                self.backend().set(address, pattern, 1)?;
            }
            let mut done = std::iter::successors(Some(bytes.len()), |done| done.checked_mul(2))
                .take_while(|&done| done < size);
            done.try_for_each(|done| {
                self.backend().copy(to.address + done as u64, to.address, done.min(size - done))
            })
        })
    }
}

/// With its padding as zeros or as whatever is there.
fn bytes_of<T: Copy>(value: T) -> Vec<u8> {
    let mut bytes = vec![0u8; size_of::<T>()];
    // SAFETY: there is room. The compiler must assume that the assembly sets every byte, so none stays undefined.
    unsafe {
        bytes.as_mut_ptr().cast::<T>().write_unaligned(value);
        #[cfg(not(target_os = "cuda"))]
        std::arch::asm!("/* {} */", in(reg) bytes.as_mut_ptr(), options(nostack, preserves_flags));
    }
    bytes
}

impl<T: DeviceData> View<'_, T> {
    /// The values, once the launches so far have ended.
    pub fn download(&self) -> Result<Vec<T>> {
        let mut values = Vec::<T>::with_capacity(self.length);
        // SAFETY: there is room, and it is then filled.
        unsafe {
            self.read(values.spare_capacity_mut().as_mut_ptr())?;
            values.set_len(self.length);
        }
        Ok(values)
    }

    /// [`Self::download`] into a slice that is as long.
    pub fn download_into(&self, values: &mut [T]) -> Result<()> {
        same_length(values.len(), self.length)?;
        // SAFETY: there is room.
        unsafe { self.read(values.as_mut_ptr().cast()) }
    }

    /// # Safety
    /// There is room for the values at `to`.
    unsafe fn read(&self, to: *mut MaybeUninit<T>) -> Result<()> {
        let (device, claims) = (&self.allocation.device, [self.allocation.claim(false)]);
        // First, so that nothing is copied from a kernel that failed halfway through a value.
        device.0.submit(Work::Immediate("wait"), &claims, || Ok(()))?;
        device.synchronize()?;
        // SAFETY: as the caller promises, and the copy ends before this returns.
        device.0.submit(Work::Immediate("wait"), &claims, || unsafe {
            device.backend().read(to.cast(), self.address, self.bytes())
        })?;
        device.synchronize()
    }
}

impl<T: DeviceData> ViewMut<'_, T> {
    /// Replaces the values with as many from the host.
    pub fn copy_from(&mut self, values: &[T]) -> Result<()> {
        self.0.allocation.device.write(values, self.0)
    }

    /// Sets every element to `value`.
    pub fn fill(&mut self, value: T) -> Result<()> {
        self.0.allocation.device.fill(value, self.0)
    }
}

pub fn same_length(room: usize, given: usize) -> Result<()> {
    require!(
        room == given,
        "cannot copy {given} values into room for {room}\nhelp: make the lengths equal, with `view_mut` if need be"
    );
    Ok(())
}
