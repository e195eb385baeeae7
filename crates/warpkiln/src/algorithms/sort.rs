//! The algorithms that work in place.

use super::{
    integer::Integer,
    iter::Ranges,
    kernels::{self, LARGEST_MERGED, LARGEST_RADIX_VALUE},
    keys::Key,
    sequence::{Sequence, one_each},
};
use crate::{Buffer, Result, ViewMut};
use cuda_std::DeviceData;
use std::cmp::Ordering;

/// What can be sorted: a [`Buffer`] or a [`ViewMut`].
///
/// Every sort is stable, and none waits for the device. Each takes all its scratch memory before it moves an element,
/// so if there is too little, the input is as it was.
pub trait Sort<T: DeviceData> {
    #[doc(hidden)]
    fn elements(&mut self) -> ViewMut<'_, T>;

    /// Sorts numbers or other [`Key`]s, by radix.
    fn sort(&mut self) -> Result<()>
    where
        T: Key,
    {
        let keys = self.elements();
        kernels::radix_sort(keys.device(), keys)
    }

    /// Sorts [`Key`]s by radix, and moves a value of any type with each.
    fn sort_with<'v, V: DeviceData>(&mut self, values: impl Into<ViewMut<'v, V>>) -> Result<()>
    where
        T: Key,
    {
        let (keys, values) = (self.elements(), values.into());
        one_each(values.len(), keys.len(), "keys")?;
        let device = keys.device();
        if const { size_of::<V>() <= LARGEST_RADIX_VALUE } {
            kernels::radix_sort_pairs(device, keys, values)
        } else if let Ok(len) = u32::try_from(keys.len()) {
            permute(values, len, |_, order| kernels::radix_sort_pairs(device, keys, order))
        } else {
            permute(values, keys.len(), |_, order| kernels::radix_sort_pairs(device, keys, order))
        }
    }

    /// Sorts any type by a [`Key`], by radix. `key` is called once for each element.
    fn sort_by_key<K: Key>(&mut self, key: impl Fn(&T) -> K + Sync) -> Result<()> {
        let (values, key) = (self.elements(), &|value: &T| key(value).to_number());
        let len = values.len();
        if const { size_of::<T>() <= LARGEST_RADIX_VALUE } {
            kernels::radix_sort_by_key(values.device(), values, key)
        } else if let Ok(len) = u32::try_from(len) {
            permute(values, len, |values, order| kernels::radix_sort_by_keys_of(values, key, order))
        } else {
            permute(values, len, |values, order| kernels::radix_sort_by_keys_of(values, key, order))
        }
    }

    /// Sorts any type by merging, which is slower than by radix. If `compare` is not a total order, the elements end in
    /// some order, and none is lost.
    fn sort_by(&mut self, compare: impl Fn(&T, &T) -> Ordering + Sync) -> Result<()> {
        let values = self.elements();
        let (device, len) = (values.device(), values.len());
        if const { size_of::<T>() <= LARGEST_MERGED } {
            kernels::merge_sort(device, values, &|a, b| compare(a, b).is_lt())
        } else {
            permute(values, len, |values, order| {
                kernels::merge_sort(device, order, &|&a, &b| {
                    compare(&values[a], &values[b]).is_lt()
                })
            })
        }
    }
}

impl<T: DeviceData> Sort<T> for Buffer<T> {
    fn elements(&mut self) -> ViewMut<'_, T> {
        self.view_mut(..)
    }
}

impl<T: DeviceData> Sort<T> for ViewMut<'_, T> {
    fn elements(&mut self) -> ViewMut<'_, T> {
        self.view_mut(..)
    }
}

/// Lets `sort` order the indices of large values, and then moves each value to its place.
fn permute<T: DeviceData, I: Integer + Default>(
    values: ViewMut<T>,
    len: I,
    sort: impl FnOnce(crate::View<T>, ViewMut<I>) -> Result<()>,
) -> Result<()> {
    let (mut order, before) =
        (values.device().iter(I::default()..len).collect()?, kernels::duplicate(values.view(..))?);
    sort(before.view(..), order.view_mut(..))?;
    order.gather_into(&before, values)
}
