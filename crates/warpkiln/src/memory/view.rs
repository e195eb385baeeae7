use super::allocation::Allocation;
use crate::{
    device::Device,
    error::{Result, require},
};
use cuda_std::{DeviceData, bytemuck::Pod};
use std::{
    any::type_name,
    marker::PhantomData,
    ops::{Bound, Range, RangeBounds},
    sync::Arc,
};

/// A part of a [`Buffer`](crate::Buffer), for a kernel or a copy to read.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct View<'a, T> {
    /// It starts as a slice does, for a closure that has captured it.
    pub(crate) address: u64,
    pub(crate) length: usize,
    pub(crate) allocation: &'a Arc<Allocation>,
    pub(super) is_on_cpu: bool,
    values: PhantomData<T>,
}

/// A part of a [`Buffer`](crate::Buffer), for a kernel or a copy to write.
pub struct ViewMut<'a, T>(pub(crate) View<'a, T>);

/// Panics as slicing does.
#[track_caller]
pub fn within(length: usize, range: impl RangeBounds<usize>) -> Range<usize> {
    let range: (Bound<_>, Bound<_>) = (range.start_bound().cloned(), range.end_bound().cloned());
    let (units, count) = (vec![(); length], vec![(); length][range].len());
    let start = length - units[(range.0, Bound::Unbounded)].len();
    start..start + count
}

impl<'a, T: DeviceData> View<'a, T> {
    #[inline]
    pub(super) fn whole(allocation: &'a Arc<Allocation>, length: usize) -> Self {
        let Allocation { address, is_on_cpu, .. } = **allocation;
        Self { address, length, allocation, is_on_cpu, values: PhantomData }
    }

    /// The stream that made its buffer, which its own methods use.
    pub fn device(&self) -> &'a Device {
        &self.allocation.device
    }

    /// The number of values.
    pub fn len(&self) -> usize {
        self.length
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// A part of it. Panics as slicing does.
    #[track_caller]
    pub fn view(self, range: impl RangeBounds<usize>) -> Self {
        let range = within(self.length, range);
        Self {
            address: self.address + (range.start * size_of::<T>()) as u64,
            length: range.len(),
            ..self
        }
    }

    /// The same bytes as values of another plain type. They must be whole, aligned values of it.
    pub fn cast<U: DeviceData + Pod>(self) -> Result<View<'a, U>>
    where
        T: Pod,
    {
        const { assert!(size_of::<U>() > 0, "bytes cannot be cut into values of no size") };
        let (Self { allocation, address, is_on_cpu, .. }, bytes, name) =
            (self, self.bytes(), type_name::<U>());
        require!(
            bytes.is_multiple_of(size_of::<U>()),
            "{bytes} bytes are not whole values of `{name}`\nhelp: cast a `view` that is a multiple of {} bytes",
            size_of::<U>()
        );
        require!(
            address.is_multiple_of(align_of::<U>() as u64),
            "the view is not aligned for `{name}`\nhelp: let it start at a multiple of {} bytes",
            align_of::<U>()
        );
        Ok(View {
            allocation,
            address,
            is_on_cpu,
            length: bytes / size_of::<U>(),
            values: PhantomData,
        })
    }

    pub(super) fn bytes(&self) -> usize {
        self.length * size_of::<T>()
    }
}

impl<'a, T: DeviceData> ViewMut<'a, T> {
    /// The number of values.
    pub fn len(&self) -> usize {
        self.0.length
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// As [`View::cast`].
    pub fn cast<U: DeviceData + Pod>(self) -> Result<ViewMut<'a, U>>
    where
        T: Pod,
    {
        self.0.cast().map(ViewMut)
    }
}
