//! Where a result goes.

use crate::{Buffer, Device, Error, Result, View, ViewMut};
use cuda_std::{DeviceData, Output, kernel};

pub trait Target<T: DeviceData> {
    type Made;

    /// Lets `launch` write a result of `len` values.
    ///
    /// # Safety
    /// Unless it fails, `launch` sets them all, and it reads none before that.
    unsafe fn write(
        self,
        device: &Device,
        len: usize,
        launch: impl FnOnce(ViewMut<T>) -> Result<()>,
    ) -> Result<Self::Made>;
}

/// A new buffer.
pub struct New;

/// One value, which the host waits for.
pub struct ToHost;

impl<T: DeviceData> Target<T> for New {
    type Made = Buffer<T>;

    unsafe fn write(
        self,
        device: &Device,
        len: usize,
        launch: impl FnOnce(ViewMut<T>) -> Result<()>,
    ) -> Result<Buffer<T>> {
        // SAFETY: as the caller promises.
        let mut buffer = unsafe { device.uninitialised(len) }?;
        launch(buffer.view_mut(..))?;
        Ok(buffer)
    }
}

impl<T: DeviceData> Target<T> for ToHost {
    type Made = T;

    unsafe fn write(
        self,
        device: &Device,
        len: usize,
        launch: impl FnOnce(ViewMut<T>) -> Result<()>,
    ) -> Result<T> {
        // SAFETY: as the caller promises.
        Ok(unsafe { New.write(device, len, launch) }?.download()?[0])
    }
}

impl<T: DeviceData> Target<T> for ViewMut<'_, T> {
    type Made = ();

    unsafe fn write(
        self,
        _: &Device,
        len: usize,
        launch: impl FnOnce(ViewMut<T>) -> Result<()>,
    ) -> Result<()> {
        if self.len() != len {
            return Err(Error::Misuse(format!(
                "the result's length is {len}, and its output's is {}\nhelp: make them equal, with `view_mut` if need be",
                self.len()
            )));
        }
        launch(self)
    }
}

/// For a result whose length only the device will know.
pub fn check_room<T: DeviceData>(out: &ViewMut<T>, len: usize) -> Result<()> {
    if out.len() < len {
        return Err(Error::Misuse(format!(
            "the result may have {len} values, and its output has room for {}\nhelp: make the output as long as the input",
            out.len()
        )));
    }
    Ok(())
}

/// The first `len` values. A buffer that would be mostly unused is exchanged for a smaller one.
pub fn shorten<T: DeviceData>(mut buffer: Buffer<T>, len: usize) -> Result<Buffer<T>> {
    if len >= buffer.len() / 4 {
        buffer.truncate(len);
        return Ok(buffer);
    }
    duplicate(buffer.view(..len))
}

pub fn duplicate<T: DeviceData>(values: View<T>) -> Result<Buffer<T>> {
    let device = values.device();
    // SAFETY: the copy fills it.
    unsafe { New.write(device, values.len(), |out| device.copy(values, out)) }
}

#[kernel(block = 256)]
fn clear_words<T: Default>(words: Output<T>) {
    for (_, word) in words {
        *word = T::default();
    }
}

/// It is generic so that it is compiled in the program that calls it, as this crate has no code for a GPU of its own.
pub fn clear<T: DeviceData + Default>(device: &Device, words: ViewMut<T>) -> Result<()> {
    if words.is_empty() { Ok(()) } else { device.clear_words(words) }
}

pub fn zeros<T: DeviceData + Default>(device: &Device, len: usize) -> Result<Buffer<T>> {
    // SAFETY: `clear` sets every word.
    unsafe { New.write(device, len, |words| clear(device, words)) }
}
