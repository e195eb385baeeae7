//! The algorithms that read their input.

use super::{
    integer::Integer,
    iter::Iter,
    kernels::{self, Adjacent, Bits, Map, New, Source, Target, ToHost, Zip},
    keys::Key,
};
use crate::{Buffer, Error, Result, View, ViewMut};
use cuda_std::DeviceData;
use std::{cmp::Ordering, iter::Sum, ops::Add};

/// Defines a method and its twin that ends in `_into`, which differ only in where the result goes.
macro_rules! twins {
    ($(
        $(#[$doc:meta])*
        fn $name:ident, $into:ident[$($generics:tt)*]($this:ident $(, $param:ident: $ty:ty)*) -> $target:ident<$result:ty>
        where [$($bound:tt)*] |$out:ident| $body:expr;
    )*) => {$(
        $(#[$doc])*
        fn $name<'a, $($generics)*>($this $(, $param: $ty)*) -> Result<twins!(@made $target $result)>
        where
            $($bound)*
        {
            let $out = $target;
            $body
        }

        #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), ") into `out`, with no wait.")]
        fn $into<'a, 'o, $($generics)*>($this $(, $param: $ty)*, out: impl Into<ViewMut<'o, $result>>) -> Result<()>
        where
            $($bound)*
        {
            let $out = out.into();
            $body
        }
    )*};
    (@made ToHost $result:ty) => { $result };
    (@made New $result:ty) => { Buffer<$result> };
}

/// What the algorithms read: a `&Buffer`, a [`View`] or an [`Iter`].
///
/// They run in the stream of the first buffer. An operator must be associative, and need not be commutative or have an
/// identity. A method waits for the device only if it returns a value, or a buffer whose length depends on the items.
/// One that ends in `_into` never waits, and takes outputs of exactly the result's length unless it says otherwise.
#[allow(
    clippy::extra_unused_lifetimes,
    reason = "`twins!` gives each method one, for the views that some take"
)]
pub trait Sequence: Sized {
    /// What it yields.
    type Item;
    /// How a kernel reads it.
    type Source: Source<Item = Self::Item>;

    /// Its items, for [`map`](Iter::map), [`zip`](Iter::zip) and [`enumerate`](Iter::enumerate).
    fn iter(self) -> Iter<Self::Source>;

    twins! {
        /// The items, in a buffer.
        fn collect, collect_into[](self) -> New<Self::Item>
        where [Self::Item: DeviceData] |out| {
            let Iter { device, source } = self.iter();
            kernels::collect(&device, &source, out)
        };

        /// `initial` and all the items, combined in their order.
        fn reduce, reduce_into[](
            self, initial: Self::Item, operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Sync
        ) -> ToHost<Self::Item>
        where [Self::Item: DeviceData] |out| {
            fold(self.iter(), &operator, |total| total.map_or(initial, |total| operator(initial, total)), out)
        };

        /// The items' sum. For floats it has the same bits in every run, on any device.
        fn sum, sum_into[](self) -> ToHost<Self::Item>
        where [Self::Item: DeviceData + Add<Output = Self::Item> + Sum] |out| {
            fold(self.iter(), &Add::add, |total| total.unwrap_or_else(|| std::iter::empty().sum()), out)
        };

        /// The least item, in the order of a [`Key`].
        fn min, min_into[](self) -> ToHost<Option<Self::Item>>
        where [Self::Item: DeviceData + Key] |out| {
            fold(self.iter().map(Key::to_ordered), &Ord::min, |least| least.map(Key::from_ordered), out)
        };

        /// The greatest item, in the order of a [`Key`].
        fn max, max_into[](self) -> ToHost<Option<Self::Item>>
        where [Self::Item: DeviceData + Key] |out| {
            fold(self.iter().map(Key::to_ordered), &Ord::max, |most| most.map(Key::from_ordered), out)
        };

        /// The first of the least items.
        fn min_by, min_by_into[](
            self, compare: impl Fn(&Self::Item, &Self::Item) -> Ordering + Sync
        ) -> ToHost<Option<Self::Item>>
        where [Self::Item: DeviceData] |out| {
            fold(self.iter(), &|a, b| if compare(&a, &b).is_le() { a } else { b }, |least| least, out)
        };

        /// The last of the greatest items.
        fn max_by, max_by_into[](
            self, compare: impl Fn(&Self::Item, &Self::Item) -> Ordering + Sync
        ) -> ToHost<Option<Self::Item>>
        where [Self::Item: DeviceData] |out| {
            fold(self.iter(), &|a, b| if compare(&a, &b).is_gt() { a } else { b }, |most| most, out)
        };

        /// The index of the first of the least items.
        fn argmin, argmin_into[](self) -> ToHost<Option<usize>>
        where [Self::Item: Key] |out| {
            let items = self.iter().map(Key::to_ordered).enumerate();
            fold(items, &|a, b| if a.1 <= b.1 { a } else { b }, |least| least.map(|least| least.0), out)
        };

        /// The index of the last of the greatest items, which is the one that `std`'s `max_by_key` finds.
        fn argmax, argmax_into[](self) -> ToHost<Option<usize>>
        where [Self::Item: Key] |out| {
            let items = self.iter().map(Key::to_ordered).enumerate();
            fold(items, &|a, b| if a.1 > b.1 { a } else { b }, |most| most.map(|most| most.0), out)
        };

        /// How many items pass the test.
        fn count, count_into[](self, test: impl Fn(&Self::Item) -> bool + Sync) -> ToHost<usize>
        where [] |out| {
            fold(self.iter().map(|item| usize::from(test(&item))), &Add::add, |count| count.unwrap_or(0), out)
        };

        /// Whether any item passes the test. All are tested.
        fn any, any_into[](self, test: impl Fn(Self::Item) -> bool + Sync) -> ToHost<bool>
        where [] |out| fold(self.iter().map(&test), &|a, b| a | b, |any| any.unwrap_or(false), out);

        /// Whether every item passes the test. All are tested.
        fn all, all_into[](self, test: impl Fn(Self::Item) -> bool + Sync) -> ToHost<bool>
        where [] |out| fold(self.iter().map(&test), &|a, b| a & b, |all| all.unwrap_or(true), out);

        /// For each item, all the items up to it combined.
        fn inclusive_scan, inclusive_scan_into[](
            self, operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Sync
        ) -> New<Self::Item>
        where [Self::Item: DeviceData] |out| {
            let Iter { device, source } = self.iter().map(|item| ((), item));
            kernels::scan(&device, &source, &|| None, &operator, out)
        };

        /// For each item, `initial` and the items before it combined.
        fn exclusive_scan, exclusive_scan_into[](
            self, initial: Self::Item, operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Sync
        ) -> New<Self::Item>
        where [Self::Item: DeviceData] |out| {
            let Iter { device, source } = self.iter().map(|item| ((), item));
            kernels::scan(&device, &source, &move || Some(initial), &operator, out)
        };

        /// An inclusive scan that starts again wherever an item's key differs from the one before.
        fn inclusive_scan_by_key, inclusive_scan_by_key_into[K: Sequence<Item: PartialEq>](
            self, keys: K, operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Sync
        ) -> New<Self::Item>
        where [Self::Item: DeviceData] |out| {
            let Iter { device, source } = keyed(self, keys)?.map(|((is_head, _), item)| (is_head, item));
            kernels::scan(&device, &source, &|| None, &operator, out)
        };

        /// An exclusive scan that starts again from `initial` wherever an item's key differs from the one before.
        fn exclusive_scan_by_key, exclusive_scan_by_key_into[K: Sequence<Item: PartialEq>](
            self, keys: K, initial: Self::Item, operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Sync
        ) -> New<Self::Item>
        where [Self::Item: DeviceData] |out| {
            let Iter { device, source } = keyed(self, keys)?.map(|((is_head, _), item)| (is_head, item));
            kernels::scan(&device, &source, &move || Some(initial), &operator, out)
        };

        /// For each segment, `initial` and its items combined. Segment `i` is `offsets[i]..offsets[i + 1]`. The
        /// kernel panics if the offsets decrease, or go past the end.
        fn segmented_reduce, segmented_reduce_into[I: Integer](
            self,
            offsets: impl Into<View<'a, I>>,
            initial: Self::Item,
            operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Sync
        ) -> New<Self::Item>
        where [Self::Item: DeviceData] |out| {
            let Iter { device, source } = self.iter();
            kernels::segmented_reduce(&device, &source, offsets.into(), initial, &operator, out)
        };

        /// An inclusive scan that starts again at each offset. They are as for [`Self::segmented_reduce`].
        fn segmented_inclusive_scan, segmented_inclusive_scan_into[I: Integer](
            self, offsets: impl Into<View<'a, I>>, operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Sync
        ) -> New<Self::Item>
        where [Self::Item: DeviceData] |out| scan_segments(self.iter(), offsets.into(), || None, operator, out);

        /// An exclusive scan that starts again from `initial` at each offset.
        fn segmented_exclusive_scan, segmented_exclusive_scan_into[I: Integer](
            self,
            offsets: impl Into<View<'a, I>>,
            initial: Self::Item,
            operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Sync
        ) -> New<Self::Item>
        where [Self::Item: DeviceData] |out| {
            scan_segments(self.iter(), offsets.into(), move || Some(initial), operator, out)
        };

        /// How often each integer in `0..bins` comes. Other items are not counted.
        fn histogram, histogram_into[](self, bins: usize) -> New<u64>
        where [Self::Item: Integer] |out| {
            let Iter { device, source } = self.iter().map(Integer::index);
            kernels::histogram(&device, &source, bins, out)
        };

        /// For each item, which is an index, that element of `table`. The kernel panics if it has none.
        fn gather, gather_into[T: DeviceData](self, table: impl Into<View<'a, T>>) -> New<T>
        where [Self::Item: Integer] |out| {
            let table = table.into();
            let Iter { device, source } = self.iter().map(move |index| table[index.index()]);
            kernels::collect(&device, &source, out)
        };

        /// For each item, how many elements of `sorted` are less.
        fn lower_bounds, lower_bounds_into[](self, sorted: impl Into<View<'a, Self::Item>>) -> New<usize>
        where [Self::Item: DeviceData + Key] |out| {
            search(self.iter(), sorted.into(), |sorted, key| partition_point(sorted, |own| own < key), out)
        };

        /// For each item, how many elements of `sorted` are less or equal.
        fn upper_bounds, upper_bounds_into[](self, sorted: impl Into<View<'a, Self::Item>>) -> New<usize>
        where [Self::Item: DeviceData + Key] |out| {
            search(self.iter(), sorted.into(), |sorted, key| partition_point(sorted, |own| own <= key), out)
        };

        /// For each item, the index of the first equal element of `sorted`.
        fn binary_search, binary_search_into[](self, sorted: impl Into<View<'a, Self::Item>>) -> New<Option<usize>>
        where [Self::Item: DeviceData + Key] |out| {
            let find = |sorted: &[Self::Item], key| {
                let index = partition_point(sorted, |own| own < key);
                sorted.get(index).filter(|own| own.to_ordered() == key).map(|_| index)
            };
            search(self.iter(), sorted.into(), find, out)
        };
    }

    /// The items that pass the test, in their order.
    fn filter(self, test: impl Fn(&Self::Item) -> bool + Sync) -> Result<Buffer<Self::Item>>
    where
        Self::Item: DeviceData,
    {
        let Iter { device, source } = flagged(self, test);
        kernels::filter(&device, &source)
    }

    /// [`Self::filter`] into the start of `out`, which has room for all items, and their number into `count`.
    fn filter_into<'o>(
        self,
        test: impl Fn(&Self::Item) -> bool + Sync,
        out: impl Into<ViewMut<'o, Self::Item>>,
        count: impl Into<ViewMut<'o, usize>>,
    ) -> Result<()>
    where
        Self::Item: DeviceData,
    {
        let Iter { device, source } = flagged(self, test);
        kernels::filter_into(&device, &source, out.into(), count.into())
    }

    /// The items that pass the test and those that fail it, each in their order.
    #[allow(clippy::type_complexity, reason = "an alias would hide that it is a plain pair")]
    fn partition(
        self,
        test: impl Fn(&Self::Item) -> bool + Sync,
    ) -> Result<(Buffer<Self::Item>, Buffer<Self::Item>)>
    where
        Self::Item: DeviceData,
    {
        let Iter { device, source } = flagged(self, test);
        kernels::partition(&device, &source)
    }

    /// [`Self::partition`] into two outputs that each have room for all items, and how many passed into `count`.
    fn partition_into<'o>(
        self,
        test: impl Fn(&Self::Item) -> bool + Sync,
        passed: impl Into<ViewMut<'o, Self::Item>>,
        failed: impl Into<ViewMut<'o, Self::Item>>,
        count: impl Into<ViewMut<'o, usize>>,
    ) -> Result<()>
    where
        Self::Item: DeviceData,
    {
        let Iter { device, source } = flagged(self, test);
        kernels::partition_into(&device, &source, (passed.into(), failed.into()), count.into())
    }

    /// The first of each run of equal items, as `Vec::dedup` leaves them.
    fn unique(self) -> Result<Buffer<Self::Item>>
    where
        Self::Item: DeviceData + PartialEq,
    {
        self.unique_by(PartialEq::eq)
    }

    /// [`Self::unique`] with outputs as for [`Self::filter_into`].
    fn unique_into<'o>(
        self,
        out: impl Into<ViewMut<'o, Self::Item>>,
        count: impl Into<ViewMut<'o, usize>>,
    ) -> Result<()>
    where
        Self::Item: DeviceData + PartialEq,
    {
        self.unique_by_into(PartialEq::eq, out, count)
    }

    /// Leaves out each item for which `same(before, item)`, where `before` is its neighbour in the input.
    fn unique_by(
        self,
        same: impl Fn(&Self::Item, &Self::Item) -> bool + Sync,
    ) -> Result<Buffer<Self::Item>>
    where
        Self::Item: DeviceData,
    {
        let Iter { device, source } = self.iter();
        kernels::filter(&device, &Adjacent(source, same))
    }

    /// [`Self::unique_by`] with outputs as for [`Self::filter_into`].
    fn unique_by_into<'o>(
        self,
        same: impl Fn(&Self::Item, &Self::Item) -> bool + Sync,
        out: impl Into<ViewMut<'o, Self::Item>>,
        count: impl Into<ViewMut<'o, usize>>,
    ) -> Result<()>
    where
        Self::Item: DeviceData,
    {
        let Iter { device, source } = self.iter();
        kernels::filter_into(&device, &Adjacent(source, same), out.into(), count.into())
    }

    /// For each run of equal `keys`: its first key, and its items combined.
    fn reduce_by_key<K: DeviceData + PartialEq>(
        self,
        keys: impl Sequence<Item = K>,
        operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Sync,
    ) -> Result<(Buffer<K>, Buffer<Self::Item>)>
    where
        Self::Item: DeviceData,
    {
        let Iter { device, source } = keyed(self, keys)?;
        kernels::reduce_by_key(&device, &source, &operator)
    }

    /// [`Self::reduce_by_key`] into two outputs that each have room for all items, and the number of runs into `count`.
    fn reduce_by_key_into<'o, K: DeviceData + PartialEq>(
        self,
        keys: impl Sequence<Item = K>,
        operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Sync,
        out_keys: impl Into<ViewMut<'o, K>>,
        totals: impl Into<ViewMut<'o, Self::Item>>,
        count: impl Into<ViewMut<'o, usize>>,
    ) -> Result<()>
    where
        Self::Item: DeviceData,
    {
        let Iter { device, source } = keyed(self, keys)?;
        kernels::reduce_by_key_into(
            &device,
            &source,
            &operator,
            (out_keys.into(), totals.into()),
            count.into(),
        )
    }

    /// Writes each item at its index in `out`, which may have any length. The kernel panics if that has no such index.
    ///
    /// The items are plain numbers, or structs of them. If two share an index, it may get either or a mixture.
    fn scatter_into<'o>(
        self,
        indices: impl Sequence<Item: Integer>,
        out: impl Into<ViewMut<'o, Self::Item>>,
    ) -> Result<()>
    where
        Self::Item: DeviceData,
    {
        let (items, indices) = (self.iter(), indices.iter());
        one_each(items.len(), indices.len(), "indices")?;
        let Iter { device, source } = items.zip(indices).map(|(item, index)| (index.index(), item));
        kernels::scatter(&device, &source, out.into())
    }
}

impl<'a, T: DeviceData> Sequence for View<'a, T> {
    type Item = T;
    type Source = Self;

    fn iter(self) -> Iter<Self> {
        Iter { device: self.device().clone(), source: self }
    }
}

impl<'a, T: DeviceData> Sequence for &'a Buffer<T> {
    type Item = T;
    type Source = View<'a, T>;

    fn iter(self) -> Iter<View<'a, T>> {
        self.view(..).iter()
    }
}

impl<S: Source> Sequence for Iter<S> {
    type Item = S::Item;
    type Source = S;

    fn iter(self) -> Self {
        self
    }
}

pub fn one_each(items: usize, others: usize, what: &str) -> Result<()> {
    if items != others {
        return Err(Error::Misuse(format!(
            "there are {items} values and {others} {what}\nhelp: make them as many, with `view` if need be"
        )));
    }
    Ok(())
}

fn fold<T: DeviceData, R: DeviceData, O: Target<R>>(
    items: Iter<impl Source<Item = T>>,
    operator: &(impl Fn(T, T) -> T + Sync),
    finish: impl Fn(Option<T>) -> R + Sync,
    out: O,
) -> Result<O::Made> {
    kernels::reduce(&items.device, &items.source, operator, &finish, out)
}

fn flagged<T>(
    items: impl Sequence<Item = T>,
    test: impl Fn(&T) -> bool + Sync,
) -> Iter<impl Source<Item = (bool, T)>> {
    items.iter().map(move |item| (test(&item), item))
}

/// Each item after its key, and whether that starts a run.
fn keyed<T, K: PartialEq>(
    items: impl Sequence<Item = T>,
    keys: impl Sequence<Item = K>,
) -> Result<Iter<impl Source<Item = ((bool, K), T)>>> {
    let (items, keys) = (items.iter(), keys.iter());
    one_each(items.len(), keys.len(), "keys")?;
    Ok(Iter { device: items.device, source: Zip(Adjacent(keys.source, K::eq), items.source) })
}

fn scan_segments<T: DeviceData, O: Target<T>>(
    Iter { device, source }: Iter<impl Source<Item = T>>,
    offsets: View<impl Integer>,
    initial: impl Fn() -> Option<T> + Sync,
    operator: impl Fn(T, T) -> T + Sync,
    out: O,
) -> Result<O::Made> {
    let starts = kernels::segment_starts(&device, offsets, source.length())?;
    kernels::scan(&device, &Zip(Bits(starts.view(..)), source), &initial, &operator, out)
}

fn search<K: DeviceData + Key, R: DeviceData, O: Target<R>>(
    Iter { device, source }: Iter<impl Source<Item = K>>,
    sorted: View<K>,
    find: impl Fn(&[K], K::Bits) -> R + Sync,
    out: O,
) -> Result<O::Made> {
    kernels::collect(
        &device,
        &Map(source, move |key: K| find(sorted.as_slice(), key.to_ordered())),
        out,
    )
}

#[inline(always)]
fn partition_point<K: Key>(sorted: &[K], is_before: impl Fn(K::Bits) -> bool) -> usize {
    sorted.partition_point(|own| is_before(own.to_ordered()))
}
