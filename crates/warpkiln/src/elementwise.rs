//! A closure for each element or each index, with a thread of its own.

use crate::{
    device::Device,
    error::{Result, require},
    memory::{
        buffer::Buffer,
        view::{View, ViewMut},
    },
};
use cuda_std::{DeviceData, Output, grid, kernel};

#[kernel]
fn map<T, U, F: Fn(T) -> U>(f: F, xs: &[T], out: Output<U>)
where
    T: Copy,
    U: Copy,
{
    for (i, out) in out {
        *out = f(xs[i]);
    }
}

#[kernel]
fn zip<A: Copy, B: Copy, U: Copy, F: Fn(A, B) -> U>(f: F, a: &[A], b: &[B], out: Output<U>) {
    for (i, out) in out {
        *out = f(a[i], b[i]);
    }
}

#[kernel]
fn each_element<T, F: Fn(usize, &mut T)>(f: F, out: Output<T>) {
    for (i, out) in out {
        f(i, out);
    }
}

#[kernel]
fn each_index<F: Fn(usize)>(f: F, count: usize) {
    for i in grid::stride(count) {
        f(i);
    }
}

impl Device {
    /// Calls `f` for each index below `count`, all at once. It has an effect through the
    /// [atomics](Buffer::atomics) or the [scatter](Buffer::scatter) that it captures.
    pub fn for_each(&self, count: usize, f: impl Fn(usize) + Sync) -> Result<()> {
        self.with(count).each_index(&f, count)
    }

    /// A new buffer with `f` of each index below `length`.
    pub fn from_fn<T: DeviceData>(
        &self,
        length: usize,
        f: impl Fn(usize) -> T + Sync,
    ) -> Result<Buffer<T>> {
        // SAFETY: the launch writes each element, and reads none.
        let mut out = unsafe { self.uninitialised(length) }?;
        out.for_each(|i, out| *out = f(i))?;
        Ok(out)
    }
}

impl<T: DeviceData> View<'_, T> {
    /// A new buffer with `f` of each element.
    pub fn map<U: DeviceData>(self, f: impl Fn(T) -> U + Sync) -> Result<Buffer<U>> {
        let device = self.device();
        // SAFETY: the launch writes each element, and reads none.
        let mut out = unsafe { device.uninitialised(self.len()) }?;
        MapMethod::map(device, &f, self, &mut out)?;
        Ok(out)
    }

    /// A new buffer with `f` of each element and its counterpart in `other`, which must be as long.
    pub fn zip<'b, B: DeviceData, U: DeviceData>(
        self,
        other: impl Into<View<'b, B>>,
        f: impl Fn(T, B) -> U + Sync,
    ) -> Result<Buffer<U>> {
        let (device, other) = (self.device(), other.into());
        require!(
            self.len() == other.len(),
            "cannot zip {} values with {}\nhelp: take a `view` of the longer",
            self.len(),
            other.len()
        );
        // SAFETY: the launch writes each element, and reads none.
        let mut out = unsafe { device.uninitialised(self.len()) }?;
        ZipMethod::zip(device, &f, self, other, &mut out)?;
        Ok(out)
    }
}

impl<T: DeviceData> ViewMut<'_, T> {
    /// Calls `f` with each element's index and the element itself, all at once.
    pub fn for_each(self, f: impl Fn(usize, &mut T) + Sync) -> Result<()> {
        self.0.device().each_element(&f, self)
    }
}

impl<T: DeviceData> Buffer<T> {
    /// A new buffer with `f` of each element.
    pub fn map<U: DeviceData>(&self, f: impl Fn(T) -> U + Sync) -> Result<Buffer<U>> {
        self.whole().map(f)
    }

    /// A new buffer with `f` of each element and its counterpart in `other`, which must be as long.
    pub fn zip<'b, B: DeviceData, U: DeviceData>(
        &self,
        other: impl Into<View<'b, B>>,
        f: impl Fn(T, B) -> U + Sync,
    ) -> Result<Buffer<U>> {
        self.whole().zip(other, f)
    }

    /// Calls `f` with each element's index and the element itself, all at once.
    pub fn for_each(&mut self, f: impl Fn(usize, &mut T) + Sync) -> Result<()> {
        self.view_mut(..).for_each(f)
    }
}
