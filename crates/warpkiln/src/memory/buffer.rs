use super::{
    allocation::Allocation,
    copies::same_length,
    shaped::{Rows, Shaped, ShapedMut},
    view::{View, ViewMut},
};
use crate::{
    backend::Memory,
    calls::Handle,
    device::Device,
    driver::tensor_map::{Swizzle, TensorMap},
    error::{Error, Result, require},
    runtime::call,
    stream::Work,
};
use cuda_std::{DeviceData, bytemuck::Pod};
use std::{fmt, marker::PhantomData, ops::RangeBounds, sync::Arc};

/// Values in a GPU's memory, which all its streams can use. Once it is dropped, the memory goes back to a pool
/// after the work that came before.
#[repr(C)]
pub struct Buffer<T> {
    /// It starts as a slice does, for a closure that has captured it.
    address: u64,
    length: usize,
    pub(crate) allocation: Arc<Allocation>,
    pub(super) is_on_cpu: bool,
    values: PhantomData<T>,
}

impl Device {
    /// A buffer with a copy of `values`.
    pub fn upload<T: DeviceData>(&self, values: &[T]) -> Result<Buffer<T>> {
        self.buffer(values.len(), |stream, all| stream.write(values, all))
    }

    /// A buffer of `length` zeros: 0, `false` or `None` in each field.
    pub fn zeroed<T: DeviceData>(&self, length: usize) -> Result<Buffer<T>> {
        self.filled(zero(), length)
    }

    /// A buffer of `length` copies of `value`.
    pub fn filled<T: DeviceData>(&self, value: T, length: usize) -> Result<Buffer<T>> {
        self.buffer(length, |stream, all| stream.fill(value, all))
    }

    /// A buffer that nothing has written, which saves a pass over it.
    ///
    /// # Safety
    /// No element is read before it is written. In a capture, whose work is not run, the buffer starts as zeros.
    pub unsafe fn uninitialised<T: DeviceData>(&self, length: usize) -> Result<Buffer<T>> {
        let beside = self.outside_capture()?;
        let allocation =
            Allocation::new::<T>(self, beside.as_ref().unwrap_or(self), length, Memory::Device)?;
        match (beside, T::ZERO) {
            // The claim makes other streams wait for the allocation.
            (None, _) => self.0.submit(
                Work::Immediate("make a buffer"),
                &[allocation.claim(true)],
                || Ok(()),
            )?,
            (Some(beside), Some(zero)) => beside.fill(zero, View::whole(&allocation, length))?,
            (Some(_), None) => {
                return Err(Error::Misuse(format!(
                    "a capture cannot make a buffer of `{}`, which has no zero to hold until the graph runs\nhelp: make it before, with `filled`",
                    std::any::type_name::<T>()
                )));
            }
        }
        Ok(Buffer::of(allocation, length))
    }

    /// A buffer over memory that another library owns. Dropping it frees nothing.
    ///
    /// # Safety
    /// This device's memory has `length` valid values at `address`. While the buffer or a graph that has used it lives,
    /// they stay there, and the owner uses them only in this stream, in ways that would be allowed through the buffer.
    pub unsafe fn foreign_buffer<T: DeviceData>(
        &self,
        address: u64,
        length: usize,
    ) -> Result<Buffer<T>> {
        const { assert!(T::LAYOUT != 0) };
        // Libraries give an empty array a null address, which no slice may have.
        let address = if length == 0 { align_of::<T>() as u64 } else { address };
        require!(
            address != 0 && address.is_multiple_of(align_of::<T>() as u64),
            "{address:#x} is not the address of a `{}`\nhelp: it must be a multiple of {}, and not null",
            std::any::type_name::<T>(),
            align_of::<T>()
        );
        Ok(Buffer::of(Allocation::foreign(self, address)?, length))
    }

    fn buffer<T: DeviceData>(
        &self,
        length: usize,
        set: impl Fn(&Self, View<T>) -> Result<()>,
    ) -> Result<Buffer<T>> {
        let beside = self.outside_capture()?;
        let allocation =
            Allocation::new::<T>(self, beside.as_ref().unwrap_or(self), length, Memory::Device)?;
        beside
            .iter()
            .chain([self])
            .try_for_each(|stream| set(stream, View::whole(&allocation, length)))?;
        Ok(Buffer::of(allocation, length))
    }
}

pub fn zero<T: DeviceData>() -> T {
    const { T::ZERO.expect("this type has no zero; use `filled` or `upload`") }
}

impl<T: DeviceData> Buffer<T> {
    pub(super) fn of(allocation: Arc<Allocation>, length: usize) -> Self {
        let Allocation { address, is_on_cpu, .. } = *allocation;
        Self { address, length, allocation, is_on_cpu, values: PhantomData }
    }

    /// The number of values.
    pub fn len(&self) -> usize {
        self.length
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// Keeps only the first `length` values, if it has more. The memory stays as large.
    pub fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
    }

    /// The stream that made it, which its own methods use.
    pub fn device(&self) -> &Device {
        &self.allocation.device
    }

    /// The values, once the launches so far have ended.
    pub fn download(&self) -> Result<Vec<T>> {
        self.whole().download()
    }

    /// [`Self::download`] into a slice that is as long.
    pub fn download_into(&self, values: &mut [T]) -> Result<()> {
        self.whole().download_into(values)
    }

    /// Replaces the values with as many from the host.
    pub fn copy_from(&mut self, values: &[T]) -> Result<()> {
        self.view_mut(..).copy_from(values)
    }

    /// Sets every element to `value`.
    pub fn fill(&mut self, value: T) -> Result<()> {
        self.view_mut(..).fill(value)
    }

    /// Replaces the values with those of an equally long buffer, of any device.
    pub fn copy_from_buffer(&mut self, source: &Self) -> Result<()> {
        let (device, other) = (self.device().clone(), source.device());
        same_length(self.length, source.length)?;
        if device.shares_memory_with(other) {
            // Another library may have written the source, in its stream.
            if !(device.0.is_capturing() || other.0.is_capturing()) {
                device.wait(&other.event()?)?;
            }
            return device.copy(source, self);
        }
        device.refuse_in_capture("copy from another GPU")?;
        let Some((to, from)) = device.as_gpu().zip(other.as_gpu()) else {
            return self.copy_from(&source.download()?);
        };
        other.0.submit(Work::Immediate("wait"), &[source.allocation.claim(false)], || Ok(()))?;
        other.synchronize()?;
        let (bytes, contexts) = (self.whole().bytes(), [to, from].map(|gpu| gpu.context.handle));
        // SAFETY: both buffers have that many bytes, and stay borrowed until the copy has ended.
        let copy = |stream| unsafe {
            call!(cuMemcpyPeerAsync(
                self.address() => u64, contexts[0] => Handle, source.address() => u64, contexts[1] => Handle,
                bytes => usize, stream => Handle
            ))
        };
        device.0.submit(Work::Immediate("copy"), &[self.allocation.claim(true)], || {
            to.call("copy", copy)
        })?;
        device.synchronize()
    }

    /// A part of it to read. Panics as slicing does.
    #[track_caller]
    pub fn view(&self, range: impl RangeBounds<usize>) -> View<'_, T> {
        self.whole().view(range)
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

    /// The same bytes as values of another plain type, to read.
    pub fn cast<U: DeviceData + Pod>(&self) -> Result<View<'_, U>>
    where
        T: Pod,
    {
        self.whole().cast()
    }

    /// Likewise, to write.
    pub fn cast_mut<U: DeviceData + Pod>(&mut self) -> Result<ViewMut<'_, U>>
    where
        T: Pod,
    {
        self.view_mut(..).cast()
    }

    /// Its values as an array to read, of `[height, width]` or `[depth, height, width]`.
    pub fn shaped<const N: usize>(&self, shape: [usize; N]) -> Shaped<'_, T, N> {
        self.whole().shaped(shape)
    }

    /// Likewise, to write.
    pub fn shaped_mut<const N: usize>(&mut self, shape: [usize; N]) -> ShapedMut<'_, T, N> {
        self.view_mut(..).shaped(shape)
    }

    /// Its values as rows of `width`, to write.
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
        self.address
    }

    #[inline]
    pub(crate) fn whole(&self) -> View<'_, T> {
        View::whole(&self.allocation, self.length)
    }
}

impl<'a, T: DeviceData> From<&'a Buffer<T>> for View<'a, T> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        buffer.whole()
    }
}

impl<'a, T: DeviceData> From<&'a mut Buffer<T>> for ViewMut<'a, T> {
    fn from(buffer: &'a mut Buffer<T>) -> Self {
        buffer.view_mut(..)
    }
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
