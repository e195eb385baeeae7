//! Buffers as a closure sees them, inside a kernel.

use super::{
    buffer::Buffer,
    view::{View, ViewMut},
};
use cuda_std::{
    DeviceData,
    atomic::{Atomic, Number},
    output::Scatter,
};
use std::{mem::transmute_copy, ops::Index, slice::SliceIndex};

/// The start of a [`Buffer`] or a [`View`].
///
/// # Safety
/// `owner` is one of those, and `Elements` is a pointer and a length, laid out as a slice's.
#[inline(always)]
#[track_caller]
unsafe fn elements<Elements>(owner: &impl Sized, is_on_cpu: bool) -> Elements {
    #[cfg(not(target_os = "cuda"))]
    {
        assert!(
            cuda_std::executor::is_in_launch(),
            "only a kernel can reach a buffer's elements; on the host, `download` them first"
        );
        assert!(is_on_cpu, "this kernel runs on the CPU, and the buffer is on a GPU");
    }
    let _ = is_on_cpu;
    // SAFETY: as the caller promises. The launch has claimed the memory.
    unsafe { transmute_copy(owner) }
}

impl<'a, T> View<'a, T> {
    /// Its elements, inside a kernel's closure. On the host it panics.
    #[inline(always)]
    #[track_caller]
    pub fn as_slice(&self) -> &'a [T] {
        // SAFETY: it is a view, whose borrow keeps writers away.
        unsafe { elements(self, self.is_on_cpu) }
    }
}

impl<T> Buffer<T> {
    /// Its elements, inside a kernel's closure. On the host it panics.
    #[inline(always)]
    #[track_caller]
    pub fn as_slice(&self) -> &[T] {
        // SAFETY: it is a buffer, whose borrow keeps writers away.
        unsafe { elements(self, self.is_on_cpu) }
    }
}

macro_rules! indexed {
    ($($ty:ty),*) => {$(
        impl<T, I: SliceIndex<[T]>> Index<I> for $ty {
            type Output = I::Output;

            #[inline(always)]
            #[track_caller]
            fn index(&self, index: I) -> &I::Output {
                &self.as_slice()[index]
            }
        }
    )*};
}
indexed!(Buffer<T>, View<'_, T>);

/// A view that a launch claims for writing. The builder knows it by its path.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Writable<'a, T>(View<'a, T>);

/// A buffer's numbers as atomics, for a closure to capture: `counts[i].fetch_add(1, Relaxed)`.
#[derive(Clone, Copy)]
pub struct AtomicView<'a, T>(Writable<'a, T>);

/// A buffer for a closure to capture, and to write at computed indices. It works as a [`Scatter`] does.
#[derive(Clone, Copy)]
pub struct ScatterView<'a, T>(Writable<'a, T>);

impl<'a, T: DeviceData> ViewMut<'a, T> {
    /// Lets every thread of a closure update any element atomically.
    pub fn atomics(self) -> AtomicView<'a, T>
    where
        T: Number,
    {
        AtomicView(Writable(self.0))
    }

    /// Lets every thread of a closure set any element.
    pub fn scatter(self) -> ScatterView<'a, T> {
        ScatterView(Writable(self.0))
    }
}

impl<T: DeviceData> Buffer<T> {
    /// As [`ViewMut::atomics`].
    pub fn atomics(&mut self) -> AtomicView<'_, T>
    where
        T: Number,
    {
        self.view_mut(..).atomics()
    }

    /// As [`ViewMut::scatter`].
    pub fn scatter(&mut self) -> ScatterView<'_, T> {
        self.view_mut(..).scatter()
    }
}

impl<'a, T: Number> AtomicView<'a, T> {
    /// Its elements, inside a kernel's closure. On the host it panics.
    #[inline(always)]
    #[track_caller]
    pub fn as_slice(&self) -> &'a [Atomic<T>] {
        // SAFETY: an atomic is laid out as its number, and the view came of an exclusive borrow.
        unsafe { elements(&self.0.0, self.0.0.is_on_cpu) }
    }
}

impl<T: Number> Index<usize> for AtomicView<'_, T> {
    type Output = Atomic<T>;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: usize) -> &Atomic<T> {
        &self.as_slice()[index]
    }
}

impl<'a, T: DeviceData> ScatterView<'a, T> {
    /// Replaces the element at `index`, inside a kernel's closure. Panics if that is out of bounds, and on the host.
    #[inline(always)]
    #[track_caller]
    pub fn set(&self, index: usize, value: T) {
        // SAFETY: a `Scatter` is a pointer and a length, and the view came of an exclusive borrow.
        unsafe { elements::<Scatter<'a, T>>(&self.0.0, self.0.0.is_on_cpu) }.set(index, value)
    }
}
