//! What an [`Iter`](crate::algorithms::Iter) is made of.
//!
//! Reading has two steps, so that a thread's loads can all be under way before the first closure runs.

use super::tuning::{larger, smaller};
use crate::{View, algorithms::Integer};
use cuda_std::{DeviceData, device, mem};
use std::mem::MaybeUninit;

/// The longest run, which is 16 bytes of `u8`.
pub const LONGEST_RUN: usize = 16;

/// A number of consecutive items that a lane reads together.
pub trait Run {
    const RUN: usize;
}

pub struct Single;

impl Run for Single {
    const RUN: usize = 1;
}

/// A run that starts at `index`, of which the first `count` items exist.
#[derive(Clone, Copy)]
pub struct Place {
    pub index: usize,
    pub count: i32,
}

impl Place {
    #[inline(always)]
    fn has<const WHOLE: bool>(self, item: usize) -> bool {
        WHOLE || (item as i32) < self.count
    }
}

/// The items of an [`Iter`](crate::algorithms::Iter), as a kernel reads them. Only this crate implements it.
pub trait Source: Sync {
    /// What it yields.
    type Item;

    /// What is loaded for an item.
    #[doc(hidden)]
    type Raw: Copy;
    /// The bytes of all buffers' elements, and of the largest.
    #[doc(hidden)]
    const BYTES: (usize, usize);

    #[doc(hidden)]
    fn length(&self) -> usize;

    /// Whether each buffer starts at a multiple of 16 bytes.
    #[doc(hidden)]
    fn is_aligned(&self) -> bool;

    /// Starts to bring so many items into the cache.
    ///
    /// # Safety
    /// They are in bounds.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn prefetch(&self, _start: usize, _count: u32) {}

    /// Calls `each` for the run's items that exist, in order.
    ///
    /// # Safety
    /// Those are in bounds. If `WHOLE`, all exist, the run starts at a multiple of its length, and the source is aligned.
    #[doc(hidden)]
    unsafe fn read<R: Run, const WHOLE: bool>(&self, at: Place, each: impl FnMut(usize, Self::Raw));

    #[doc(hidden)]
    fn item(&self, raw: Self::Raw, index: usize) -> Self::Item;
}

/// Panics if `index` is out of bounds.
#[inline(always)]
pub fn get<S: Source>(source: &S, index: usize) -> S::Item {
    assert!(index < source.length());
    // SAFETY: it is in bounds.
    source.item(unsafe { read_one(source, index) }, index)
}

/// # Safety
/// `index` is in bounds.
#[inline(always)]
unsafe fn read_one<S: Source>(source: &S, index: usize) -> S::Raw {
    let mut raw = MaybeUninit::uninit();
    // SAFETY: as the caller promises, and a run of one sets it.
    unsafe {
        source.read::<Single, false>(Place { index, count: 1 }, |_, read| _ = raw.write(read));
        raw.assume_init()
    }
}

#[repr(C, align(16))]
pub struct Aligned<T>(pub [MaybeUninit<T>; LONGEST_RUN]);

impl<T: Copy> Aligned<T> {
    #[inline(always)]
    pub fn new() -> Self {
        Self([MaybeUninit::uninit(); LONGEST_RUN])
    }
}

/// Copies a run in the widest words that divide it.
///
/// # Safety
/// Both have room, and lie a whole number of runs after a multiple of 16 bytes.
#[device]
#[inline(always)]
pub unsafe fn copy_run<T, R: Run>(from: *const T, to: *mut T) {
    let bytes = const { R::RUN * size_of::<T>() };
    // SAFETY: as the caller promises.
    unsafe {
        match const { smaller((R::RUN * size_of::<T>()).trailing_zeros() as usize, 4) } {
            // A `memcpy` would be cut into the fields, which libnvvm does not always join again.
            4 =>
            {
                #[unroll]
                for word in 0..bytes / 16 {
                    to.cast::<MaybeUninit<u128>>()
                        .add(word)
                        .write(from.cast::<MaybeUninit<u128>>().add(word).read());
                }
            }
            3 => to.cast::<u64>().copy_from_nonoverlapping(from.cast(), bytes / 8),
            2 => to.cast::<u32>().copy_from_nonoverlapping(from.cast(), bytes / 4),
            _ => to.copy_from_nonoverlapping(from, R::RUN),
        }
    }
}

/// Like `write`, with one instruction for 16 aligned bytes.
///
/// # Safety
/// As for `write`.
#[inline(always)]
pub unsafe fn write_whole<T>(place: *mut T, value: MaybeUninit<T>) {
    // SAFETY: as the caller promises, and the type itself has the alignment.
    unsafe {
        match const { align_of::<T>() >= 16 } {
            true => copy_run::<T, Single>(value.as_ptr(), place),
            false => place.cast::<MaybeUninit<T>>().write(value),
        }
    }
}

impl<T: DeviceData> Source for View<'_, T> {
    type Item = T;
    type Raw = T;
    const BYTES: (usize, usize) = (size_of::<T>(), size_of::<T>());

    #[inline(always)]
    fn length(&self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn is_aligned(&self) -> bool {
        self.as_slice().as_ptr().addr().is_multiple_of(16)
    }

    #[inline(always)]
    unsafe fn prefetch(&self, start: usize, count: u32) {
        // SAFETY: as the caller promises, and a buffer is in global memory.
        unsafe { mem::prefetch(self.as_slice().as_ptr().add(start), count) }
    }

    #[device]
    #[inline(always)]
    unsafe fn read<R: Run, const WHOLE: bool>(&self, at: Place, mut each: impl FnMut(usize, T)) {
        let (values, mut run) =
            (self.as_slice().as_ptr().wrapping_add(at.index), Aligned::<T>::new());
        // SAFETY: as the caller promises.
        unsafe {
            if WHOLE {
                copy_run::<T, R>(values, run.0.as_mut_ptr().cast());
            }
            #[unroll]
            for item in 0..R::RUN {
                if at.has::<WHOLE>(item) {
                    each(
                        item,
                        if WHOLE { run.0[item].assume_init() } else { values.add(item).read() },
                    );
                }
            }
        }
    }

    #[inline(always)]
    fn item(&self, raw: T, _: usize) -> T {
        raw
    }
}

/// The methods of a source that reads the buffers of another.
macro_rules! shaped_as {
    (|$this:ident| $inner:expr) => {
        #[inline(always)]
        fn length(&self) -> usize {
            let $this = self;
            $inner.length()
        }

        #[inline(always)]
        fn is_aligned(&self) -> bool {
            let $this = self;
            $inner.is_aligned()
        }

        #[inline(always)]
        unsafe fn prefetch(&self, start: usize, count: u32) {
            let $this = self;
            // SAFETY: as the caller promises.
            unsafe { $inner.prefetch(start, count) }
        }
    };
}

/// Likewise, for one that also loads the same.
macro_rules! loads_as {
    (|$this:ident| $inner:expr) => {
        type Raw = S::Raw;
        const BYTES: (usize, usize) = S::BYTES;

        shaped_as!(|$this| $inner);

        #[inline(always)]
        unsafe fn read<R: Run, const WHOLE: bool>(
            &self,
            at: Place,
            each: impl FnMut(usize, S::Raw),
        ) {
            let $this = self;
            // SAFETY: as the caller promises.
            unsafe { $inner.read::<R, WHOLE>(at, each) }
        }
    };
}

impl<S: Source> Source for &S {
    type Item = S::Item;

    loads_as!(|this| **this);

    #[inline(always)]
    fn item(&self, raw: S::Raw, index: usize) -> S::Item {
        (**self).item(raw, index)
    }
}

/// From [`Iter::map`](crate::algorithms::Iter::map).
#[derive(Clone, Copy)]
pub struct Map<S, F>(pub(crate) S, pub(crate) F);

impl<S: Source, U, F: Fn(S::Item) -> U + Sync> Source for Map<S, F> {
    type Item = U;

    loads_as!(|this| this.0);

    #[inline(always)]
    fn item(&self, raw: S::Raw, index: usize) -> U {
        self.1(self.0.item(raw, index))
    }
}

/// From [`Iter::enumerate`](crate::algorithms::Iter::enumerate).
#[derive(Clone, Copy)]
pub struct Enumerate<S>(pub(crate) S);

impl<S: Source> Source for Enumerate<S> {
    type Item = (usize, S::Item);

    loads_as!(|this| this.0);

    #[inline(always)]
    fn item(&self, raw: S::Raw, index: usize) -> Self::Item {
        (index, self.0.item(raw, index))
    }
}

/// From [`Iter::zip`](crate::algorithms::Iter::zip).
#[derive(Clone, Copy)]
pub struct Zip<A, B>(pub(crate) A, pub(crate) B);

impl<A: Source, B: Source> Source for Zip<A, B> {
    type Item = (A::Item, B::Item);
    type Raw = (A::Raw, B::Raw);
    const BYTES: (usize, usize) = (A::BYTES.0 + B::BYTES.0, larger(A::BYTES.1, B::BYTES.1));

    #[inline(always)]
    fn length(&self) -> usize {
        self.0.length().min(self.1.length())
    }

    #[inline(always)]
    fn is_aligned(&self) -> bool {
        self.0.is_aligned() & self.1.is_aligned()
    }

    #[inline(always)]
    unsafe fn prefetch(&self, start: usize, count: u32) {
        // SAFETY: as the caller promises.
        unsafe {
            self.0.prefetch(start, count);
            self.1.prefetch(start, count);
        }
    }

    #[inline(always)]
    unsafe fn read<R: Run, const WHOLE: bool>(
        &self,
        at: Place,
        mut each: impl FnMut(usize, Self::Raw),
    ) {
        let mut left = Aligned::new();
        // SAFETY: as the caller promises, and both reads have the same items.
        unsafe {
            self.0.read::<R, WHOLE>(at, |item, raw| _ = left.0[item].write(raw));
            self.1.read::<R, WHOLE>(at, |item, raw| each(item, (left.0[item].assume_init(), raw)));
        }
    }

    #[inline(always)]
    fn item(&self, (a, b): Self::Raw, index: usize) -> Self::Item {
        (self.0.item(a, index), self.1.item(b, index))
    }
}

/// From [`Ranges::iter`](crate::algorithms::Ranges::iter).
#[derive(Clone, Copy)]
pub struct Counting<T> {
    pub(crate) start: T,
    pub(crate) len: usize,
}

impl<T: Integer> Source for Counting<T> {
    type Item = T;
    type Raw = ();
    const BYTES: (usize, usize) = (0, 0);

    #[inline(always)]
    fn length(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn is_aligned(&self) -> bool {
        true
    }

    #[device]
    #[inline(always)]
    unsafe fn read<R: Run, const WHOLE: bool>(&self, at: Place, mut each: impl FnMut(usize, ())) {
        #[unroll]
        for item in 0..R::RUN {
            if at.has::<WHOLE>(item) {
                each(item, ());
            }
        }
    }

    #[inline(always)]
    fn item(&self, (): (), index: usize) -> T {
        self.start.forward(index)
    }
}

/// Each item, after whether it starts a group: whether it is the first, or `F` of it and the one before is false.
pub struct Adjacent<S, F>(pub S, pub F);

impl<S: Source, F: Fn(&S::Item, &S::Item) -> bool + Sync> Source for Adjacent<S, F> {
    type Item = (bool, S::Item);
    type Raw = (S::Raw, S::Raw);
    const BYTES: (usize, usize) = S::BYTES;

    shaped_as!(|this| this.0);

    #[inline(always)]
    unsafe fn read<R: Run, const WHOLE: bool>(
        &self,
        at: Place,
        mut each: impl FnMut(usize, Self::Raw),
    ) {
        if !at.has::<WHOLE>(0) {
            return;
        }
        // SAFETY: as the caller promises, and an earlier index is in bounds too.
        unsafe {
            let mut previous = read_one(&self.0, at.index.saturating_sub(1));
            self.0.read::<R, WHOLE>(at, |item, raw| {
                each(item, (std::mem::replace(&mut previous, raw), raw))
            });
        }
    }

    #[inline(always)]
    fn item(&self, (previous, raw): Self::Raw, index: usize) -> Self::Item {
        let item = self.0.item(raw, index);
        (index == 0 || !self.1(&self.0.item(previous, index - 1), &item), item)
    }
}

/// The bits of words, from the lowest.
pub struct Bits<'a>(pub View<'a, u64>);

impl Source for Bits<'_> {
    type Item = bool;
    type Raw = bool;
    const BYTES: (usize, usize) = (0, 0);

    #[inline(always)]
    fn length(&self) -> usize {
        self.0.len() * 64
    }

    #[inline(always)]
    fn is_aligned(&self) -> bool {
        true
    }

    #[device]
    #[inline(always)]
    unsafe fn read<R: Run, const WHOLE: bool>(&self, at: Place, mut each: impl FnMut(usize, bool)) {
        let halves = self.0.as_slice().as_ptr().cast::<u32>();
        #[unroll]
        for item in 0..R::RUN {
            // A whole run lies in one word, so that it takes one load.
            let (index, further) = if WHOLE { (at.index, item) } else { (at.index + item, 0) };
            if at.has::<WHOLE>(item) {
                // SAFETY: as the caller promises.
                each(
                    item,
                    unsafe { halves.add(index / 32).read() } >> (index % 32) >> further & 1 != 0,
                );
            }
        }
    }

    #[inline(always)]
    fn item(&self, bit: bool, _: usize) -> bool {
        bit
    }
}
