//! Lazy chains of items.

use super::{
    integer::Integer,
    kernels::{Counting, Enumerate, Map, Source, Zip},
    sequence::Sequence,
};
use crate::Device;
use std::ops::Range;

/// Items that are computed inside the kernel of whichever [`Sequence`] algorithm takes them, with no buffer in between.
#[derive(Clone)]
#[must_use = "nothing runs until an algorithm takes it"]
pub struct Iter<S> {
    pub(super) device: Device,
    pub(super) source: S,
}

impl<S: Source> Iter<S> {
    /// The number of items.
    pub fn len(&self) -> usize {
        self.source.length()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// `f` of each item.
    pub fn map<U, F: Fn(S::Item) -> U + Sync>(self, f: F) -> Iter<Map<S, F>> {
        Iter { device: self.device, source: Map(self.source, f) }
    }

    /// Each item with its counterpart in `other`, until the shorter ends.
    pub fn zip<O: Sequence>(self, other: O) -> Iter<Zip<S, O::Source>> {
        Iter { device: self.device, source: Zip(self.source, other.iter().source) }
    }

    /// Each item after its index.
    pub fn enumerate(self) -> Iter<Enumerate<S>> {
        Iter { device: self.device, source: Enumerate(self.source) }
    }
}

/// Gives a [`Device`] the method `iter`.
pub trait Ranges {
    /// The integers of a range, which take no memory.
    fn iter<T: Integer>(&self, range: Range<T>) -> Iter<Counting<T>>;
}

impl Ranges for Device {
    fn iter<T: Integer>(&self, Range { start, end }: Range<T>) -> Iter<Counting<T>> {
        Iter { device: self.clone(), source: Counting { start, len: start.steps_to(end) } }
    }
}
