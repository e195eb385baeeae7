//! Typed memory on a device. It does not build on `cust`'s `DeviceBuffer`, whose slices outlive it and whose
//! casts can free it twice.

use crate::{
    backend::Backend,
    calls::Handle,
    device::Device,
    driver::tensor_map::{Swizzle, TensorMap},
    error::{Error, Result, require},
    memory::{ALIGNMENT, Allocation},
    runtime::call,
};
use cuda_std::{DeviceData, bytemuck::Zeroable};
use std::{
    fmt,
    marker::PhantomData,
    ops::{Bound, RangeBounds},
    sync::Arc,
};

/// Values in a device's memory. Dropping it waits for the launches that came before.
pub struct Buffer<T> {
    allocation: Arc<Allocation>,
    length: usize,
    values: PhantomData<T>,
}

/// A part of a [`Buffer`], for a kernel to read.
pub struct View<'a, T> {
    pub(crate) allocation: &'a Arc<Allocation>,
    pub(crate) address: u64,
    pub(crate) length: usize,
    values: PhantomData<T>,
}

/// A part of a [`Buffer`], for a kernel to write.
pub struct ViewMut<'a, T>(pub(crate) View<'a, T>);

/// A [`Buffer`] as rows, for a kernel's `Output2d`.
pub struct Rows<'a, T> {
    pub(crate) cells: ViewMut<'a, T>,
    pub(crate) width: usize,
}

impl Device {
    /// A buffer with a copy of `values`.
    pub fn upload<T: DeviceData>(&self, values: &[T]) -> Result<Buffer<T>> {
        let mut buffer = Buffer::uninitialised(self, values.len())?;
        buffer.copy_from(values).map(|()| buffer)
    }

    /// A buffer of `length` zeros.
    pub fn zeroed<T: DeviceData + Zeroable>(&self, length: usize) -> Result<Buffer<T>> {
        let buffer = Buffer::uninitialised(self, length)?;
        buffer.allocation.zero().map(|()| buffer)
    }
}

impl<T: DeviceData> Buffer<T> {
    fn uninitialised(device: &Device, length: usize) -> Result<Self> {
        // Naming it checks a derived type's fields.
        const {
            assert!(
                T::LAYOUT != 0 && align_of::<T>() <= ALIGNMENT,
                "a buffer is aligned to only 256 bytes"
            )
        };
        Ok(Self {
            allocation: Allocation::new(device, length, size_of::<T>())?,
            length,
            values: PhantomData,
        })
    }

    /// The number of values.
    pub fn len(&self) -> usize {
        self.length
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// The device that it belongs to.
    pub fn device(&self) -> &Device {
        &self.allocation.device
    }

    /// The values, once the launches so far have ended.
    pub fn download(&self) -> Result<Vec<T>> {
        self.view(..).download()
    }

    /// Replaces the values with as many from the host.
    pub fn copy_from(&mut self, values: &[T]) -> Result<()> {
        self.view_mut(..).copy_from(values)
    }

    /// Replaces the values with those of an equally long buffer, of any device.
    pub fn copy_from_buffer(&mut self, source: &Self) -> Result<()> {
        let Some((to, from)) = self.device().as_gpu().zip(source.device().as_gpu()) else {
            return self.copy_from(&source.download()?);
        };
        same_length(self.length, source.length)?;
        self.device().refuse_in_capture("copy")?;
        source.device().synchronize()?;
        let (bytes, contexts) =
            (self.length * size_of::<T>(), [to, from].map(|gpu| gpu.context.handle));
        // SAFETY: both buffers have that many bytes, and stay borrowed until the copy has ended.
        to.call("copy", |stream| unsafe {
            call!(cuMemcpyPeerAsync(
                self.address() => u64, contexts[0] => Handle, source.address() => u64, contexts[1] => Handle,
                bytes => usize, stream => Handle
            ))
        })?;
        to.synchronize()
    }

    /// A part of it to read. Panics as slicing does.
    #[track_caller]
    pub fn view(&self, range: impl RangeBounds<usize>) -> View<'_, T> {
        let range: (Bound<_>, Bound<_>) =
            (range.start_bound().cloned(), range.end_bound().cloned());
        let length = vec![(); self.length][range].len();
        let start = self.length - vec![(); self.length][(range.0, Bound::Unbounded)].len();
        let address = self.address() + (start * size_of::<T>()) as u64;
        View { allocation: &self.allocation, address, length, values: PhantomData }
    }

    /// A part of it to write. Panics as slicing does.
    #[track_caller]
    pub fn view_mut(&mut self, range: impl RangeBounds<usize>) -> ViewMut<'_, T> {
        ViewMut(self.view(range))
    }

    /// The values before `middle` and the rest, which one launch may take side by side.
    #[track_caller]
    pub fn split_at_mut(&mut self, middle: usize) -> (ViewMut<'_, T>, ViewMut<'_, T>) {
        (ViewMut(self.view(..middle)), ViewMut(self.view(middle..)))
    }

    /// Its values as rows of `width`, for a kernel's `Output2d`.
    pub fn rows(&mut self, width: usize) -> Rows<'_, T> {
        Rows { cells: self.view_mut(..), width }
    }

    /// The map of a tensor that fills it, as by [`TensorMap::new`]. The map does not borrow it.
    pub fn tensor_map<const RANK: usize>(
        &self,
        size: [usize; RANK],
        tile: [u32; RANK],
        swizzle: Swizzle,
    ) -> Result<TensorMap> {
        let Some(gpu) = self.device().as_gpu() else {
            return Err(Error::Misuse("a tensor map needs a GPU's own hardware\nhelp: run this on a GPU of sm_90 or later".into()));
        };
        let fits = size.iter().try_fold(1, |count: usize, &size| count.checked_mul(size))
            == Some(self.length);
        require!(
            fits,
            "a tensor of {size:?} is not the buffer's {} values\nhelp: correct the size",
            self.length
        );
        gpu.enter()?;
        Ok(TensorMap::dense::<T, RANK>(self.address(), size, tile, swizzle)?)
    }

    /// Where it starts in the device's memory, for other libraries.
    #[inline]
    pub fn address(&self) -> u64 {
        self.allocation.address
    }

    #[inline]
    pub(crate) fn whole(&self) -> View<'_, T> {
        View {
            allocation: &self.allocation,
            address: self.address(),
            length: self.length,
            values: PhantomData,
        }
    }
}

impl<T: DeviceData> View<'_, T> {
    /// The values, once the launches so far have ended.
    pub fn download(&self) -> Result<Vec<T>> {
        let mut values = Vec::<T>::with_capacity(self.length);
        // SAFETY: the view lies within its allocation and holds valid values, for which there is room.
        unsafe {
            self.allocation.read(
                values.as_mut_ptr().cast(),
                self.address,
                self.length * size_of::<T>(),
            )?;
            values.set_len(self.length);
        }
        Ok(values)
    }
}

impl<T: DeviceData> ViewMut<'_, T> {
    /// Replaces the values with as many from the host.
    pub fn copy_from(&mut self, values: &[T]) -> Result<()> {
        same_length(self.0.length, values.len())?;
        // SAFETY: the view lies within its allocation, and is as long as the slice.
        unsafe {
            self.0.allocation.write(self.0.address, values.as_ptr().cast(), size_of_val(values))
        }
    }
}

fn same_length(room: usize, given: usize) -> Result<()> {
    require!(
        room == given,
        "cannot copy {given} values into room for {room}\nhelp: make the lengths equal, with `view_mut` if need be"
    );
    Ok(())
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Buffer of {} `{}` on {}",
            self.length,
            std::any::type_name::<T>(),
            self.allocation.device
        )
    }
}
