//! Writes that any thread may make. Values go in by copy and nothing reads them, so a race can only mix two values.

use crate::DeviceData;
use core::{cell::Cell, marker::PhantomData};

/// A buffer that any thread may write at any index, as in a permutation. The host passes a pointer and a length.
///
/// `T` is plain: numbers, and arrays, tuples and structs of them. If two threads set one element to different
/// values, it may end as either or as a mixture, and the CPU executor reports the race.
///
/// ```
/// # use cuda_std::all::*;
/// #[kernel]
/// pub fn permute(from: &[f32], places: &[u32], to: Scatter<f32>) {
///     for i in grid::stride(from.len()) {
///         to.set(places[i] as usize, from[i]);
///     }
/// }
/// ```
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Scatter<'a, T> {
    start: *mut T,
    length: usize,
    buffer: PhantomData<&'a [Cell<T>]>,
}

impl<'a, T: DeviceData> Scatter<'a, T> {
    /// The number of elements.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.length
    }

    /// Whether there are none.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.length == 0
    }

    /// Replaces the element at `index`. Panics if that is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn set(self, index: usize, value: T) {
        crate::input::check_index(index, self.length);
        // SAFETY: the index is in bounds.
        unsafe { self.slot(index) }.set(value)
    }

    /// # Safety
    /// The index is in bounds.
    #[inline(always)]
    pub(super) unsafe fn slot(self, index: usize) -> Slot<'a, T> {
        // SAFETY: as the caller promises.
        Slot { element: unsafe { self.start.add(index) }, buffer: PhantomData }
    }
}

/// A block's element of [`BlockValues`](super::BlockValues), or a warp's of [`WarpValues`](super::WarpValues).
#[derive(Clone, Copy)]
pub struct Slot<'a, T> {
    element: *mut T,
    buffer: PhantomData<&'a Cell<T>>,
}

impl<T: DeviceData> Slot<'_, T> {
    /// Replaces the element. Any one of its threads may do that, or several with the same value.
    #[inline(always)]
    #[track_caller]
    pub fn set(self, value: T) {
        const {
            assert!(
                T::IS_PLAIN,
                "several threads may write this element, so any bits must be a valid one: use numbers, and arrays, tuples and structs of them"
            )
        };
        #[cfg(not(target_os = "cuda"))]
        if let Some(executor) = crate::executor::watching() {
            executor.scatter(self.element.addr(), value.digest());
        }
        // SAFETY: the element exists, the launch never reads it, and any mixture of values is a `T`.
        unsafe { self.element.write(value) }
    }
}
