//! Less of a buffer or a view, for code that passes one on and uses it again.

use super::view::{View, ViewMut};
use crate::device::Device;
use cuda_std::DeviceData;
use std::ops::RangeBounds;

impl<'a, T: DeviceData> ViewMut<'a, T> {
    /// The stream that made its buffer, which its own methods use.
    pub fn device(&self) -> &'a Device {
        self.0.device()
    }

    /// A part of it to read. Panics as slicing does.
    #[track_caller]
    pub fn view(&self, range: impl RangeBounds<usize>) -> View<'_, T> {
        self.0.view(range)
    }

    /// A part of it to write. Panics as slicing does.
    #[track_caller]
    pub fn view_mut(&mut self, range: impl RangeBounds<usize>) -> ViewMut<'_, T> {
        ViewMut(self.0.view(range))
    }
}
