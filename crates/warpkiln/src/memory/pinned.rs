use super::{
    allocation::Allocation,
    buffer::{Buffer, zero},
    view::{View, ViewMut},
};
use crate::{backend::Memory, device::Device, error::Result, stream::Resource};
use cuda_std::DeviceData;
use std::{
    mem::MaybeUninit,
    ops::{Deref, DerefMut, RangeBounds},
    ptr, slice,
};

/// Values in the host's memory that a GPU can copy by itself, at full speed, while the host goes on.
///
/// [`Device::copy`] starts such a copy. The host reaches the values only through [`Self::read`] and [`Self::write`],
/// which wait for it, as dropping does. Pinning is slow, so keep the memory and use it again.
pub struct Pinned<T>(Buffer<T>);

/// The host's borrow of [`Pinned`] memory. It is a slice.
pub struct PinnedRef<'a, T>(&'a Buffer<T>);

/// Likewise a mutable one.
pub struct PinnedMut<'a, T>(PinnedRef<'a, T>);

impl Device {
    /// Pinned memory with `length` zeros.
    pub fn pinned<T: DeviceData>(&self, length: usize) -> Result<Pinned<T>> {
        self.pinned_from(length, |all| all.fill(MaybeUninit::new(zero())))
    }

    /// Pinned memory with a copy of `values`.
    pub fn pin<T: DeviceData>(&self, values: &[T]) -> Result<Pinned<T>> {
        self.pinned_from(values.len(), |all| _ = all.write_copy_of_slice(values))
    }

    fn pinned_from<T: DeviceData>(
        &self,
        length: usize,
        set: impl FnOnce(&mut [MaybeUninit<T>]),
    ) -> Result<Pinned<T>> {
        let buffer =
            Buffer::<T>::of(Allocation::new::<T>(self, self, length, Memory::Pinned)?, length);
        // SAFETY: the memory is the host's, and nothing else has it yet.
        set(unsafe { slice::from_raw_parts_mut(start(&buffer).cast(), length) });
        Ok(Pinned(buffer))
    }
}

fn start<T: DeviceData>(buffer: &Buffer<T>) -> *mut T {
    ptr::with_exposed_provenance_mut(buffer.address() as usize)
}

impl<T: DeviceData> Pinned<T> {
    /// The number of values.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The values, once the copies into them have ended. It reports the faults of the work before those.
    pub fn read(&self) -> Result<PinnedRef<'_, T>> {
        self.0.allocation.uses().lend(false).map(|()| PinnedRef(&self.0))
    }

    /// The values to change, once all copies from and into them have ended.
    pub fn write(&mut self) -> Result<PinnedMut<'_, T>> {
        self.0.allocation.uses().lend(true).map(|()| PinnedMut(PinnedRef(&self.0)))
    }

    /// A part of it, to copy from. Panics as slicing does.
    #[track_caller]
    pub fn view(&self, range: impl RangeBounds<usize>) -> View<'_, T> {
        self.0.view(range)
    }

    /// A part of it, to copy into. Panics as slicing does.
    #[track_caller]
    pub fn view_mut(&mut self, range: impl RangeBounds<usize>) -> ViewMut<'_, T> {
        self.0.view_mut(range)
    }
}

impl<'a, T: DeviceData> From<&'a Pinned<T>> for View<'a, T> {
    fn from(pinned: &'a Pinned<T>) -> Self {
        pinned.view(..)
    }
}

impl<'a, T: DeviceData> From<&'a mut Pinned<T>> for ViewMut<'a, T> {
    fn from(pinned: &'a mut Pinned<T>) -> Self {
        pinned.view_mut(..)
    }
}

impl<T: DeviceData> Deref for PinnedRef<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the memory is the host's, all of it is set, and while it is lent no work writes it.
        unsafe { slice::from_raw_parts(start(self.0), self.0.len()) }
    }
}

impl<T: DeviceData> Deref for PinnedMut<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: DeviceData> DerefMut for PinnedMut<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for reading, and nothing else uses it at all.
        unsafe { slice::from_raw_parts_mut(start(self.0.0), self.0.0.len()) }
    }
}

impl<T> Drop for PinnedRef<'_, T> {
    fn drop(&mut self) {
        self.0.allocation.uses().take_back();
    }
}
