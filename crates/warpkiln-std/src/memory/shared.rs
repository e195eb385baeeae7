//! The fast memory that the threads of a block have in common.

use crate::{
    atomic::{Number, SharedAtomic},
    input::check_index,
    mem,
    position::in_block,
    words::{self, Word},
};
use bytemuck::Pod;
use core::{mem::MaybeUninit, ops};

/// `shared![T; N]` is a [`Shared<T>`](crate::shared::Shared) of `N` elements. It is aligned to at least 16
/// bytes, and with `shared![T; N; align = BYTES]` to more.
///
/// Each place where the macro is written has one allocation in each block, and in a generic function
/// one for each instance. Running it again gives the same memory.
///
/// ```
/// # use cuda_std::{block, prelude::*, shared};
/// #[kernel(block = 64)]
/// pub fn reverse_each_64(mut values: Output<u32>) {
///     let (tile, rank) = (shared![u32; 64], block::thread_rank() as usize);
///     tile.set(rank, values.own().map_or(0, |(_, value)| *value));
///     thread::sync_threads();
///     if let Some((_, value)) = values.own() {
///         *value = tile.get(63 - rank);
///     }
/// }
/// ```
#[macro_export]
macro_rules! shared {
    ($ty:ty; $length:expr) => {
        $crate::shared![$ty; $length; align = 1]
    };
    ($ty:ty; $length:expr; align = $align:expr) => {
        $crate::shared::Shared::<$ty>::__at_site(|| {}, [(); $length], [(); $align])
    };
}

/// `shared_array![T; N]` is a `*mut T` to `N` uninitialised elements, allocated as by [`shared!`].
#[cfg(feature = "legacy")]
#[macro_export]
macro_rules! shared_array {
    ($ty:ty; $length:expr) => {
        $crate::shared::__pointer_at_site(|| {}, ::core::marker::PhantomData::<[$ty; $length]>)
    };
}

#[doc(hidden)]
#[inline(always)]
pub fn __pointer_at_site<T, const N: usize, Site>(
    _: Site,
    _: core::marker::PhantomData<[T; N]>,
) -> *mut T {
    allocate::<T, N, 1, Site>()
}

/// A slice of shared memory, from [`shared!`] or [`dynamic`]. Like a `Cell` it lends no reference:
/// values go in and out by copy, so every thread may hold it.
///
/// A thread sees another's [`set`](Self::set) after a barrier such as
/// [`sync_threads`](crate::thread::sync_threads). An element that nobody has set, or that another thread
/// is setting, reads as arbitrary bits. That is a wrong answer, but since any bits are a `T`, no worse. The CPU
/// executor reports both.
#[derive(Clone, Copy)]
pub struct Shared<T> {
    start: *mut T,
    length: usize,
}

impl<T: Pod> Shared<T> {
    /// Each closure has a type of its own, which also depends on the generics around it.
    #[doc(hidden)]
    #[inline(always)]
    pub fn __at_site<Site, const N: usize, const ALIGN: usize>(
        _: Site,
        _: [(); N],
        _: [(); ALIGN],
    ) -> Self {
        Self { start: allocate::<T, N, ALIGN, Site>(), length: N }
    }

    /// The number of elements.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.length
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.length == 0
    }

    /// The element at `index`. Panics if that is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn get(self, index: usize) -> T {
        // SAFETY: the element exists. In LLVM a load that races gives undefined bits and does nothing else.
        let loaded = unsafe { self.element(index, None).cast::<MaybeUninit<T>>().read() };
        // SAFETY: `settle` has made those bits definite, and any bits are a `T`.
        unsafe { words::map(loaded, settle).assume_init() }
    }

    /// Replaces the element at `index`. Panics if that is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn set(self, index: usize, value: T) {
        // SAFETY: the element exists, and there is no reference to it but to an atomic.
        unsafe { self.element(index, Some(&value)).write(value) }
    }

    /// Sets this thread's [share](crate::block::stride) of the elements. Once every thread has called it and
    /// passed a barrier, all are set.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn fill(self, value: T) {
        for index in in_block::stride(self.length) {
            self.set(index, value);
        }
    }

    /// The first `middle` elements, and the rest. Panics if there are fewer.
    #[inline(always)]
    #[track_caller]
    pub fn split_at(self, middle: usize) -> (Self, Self) {
        assert!(
            middle <= self.length,
            "the shared memory is too short to split there; launch with more"
        );
        let rest = Self { start: self.start.wrapping_add(middle), length: self.length - middle };
        (Self { length: middle, ..self }, rest)
    }

    /// The same memory as whole `U`s, from the first address that is aligned for one.
    #[inline(always)]
    pub fn cast<U: Pod>(self) -> Shared<U> {
        const { assert!(size_of::<U>() > 0, "shared memory cannot be cut into values of no size") };
        let skipped = if align_of::<U>() > align_of::<T>() {
            self.start.addr().wrapping_neg() % align_of::<U>()
        } else {
            0
        };
        let bytes = (self.length * size_of::<T>()).saturating_sub(skipped);
        Shared {
            start: self.start.wrapping_byte_add(skipped).cast(),
            length: bytes / size_of::<U>(),
        }
    }

    /// The same elements as atomics, for threads that update one element at once.
    #[inline(always)]
    pub fn as_atomics<'a>(self) -> &'a [SharedAtomic<T>]
    where
        T: Number,
    {
        // SAFETY: an atomic has its number's layout and takes any bits, and the memory lasts as long as the
        // block. The reference is not `Send`, so it ends with this thread.
        unsafe { core::slice::from_raw_parts(self.start.cast(), self.length) }
    }

    /// The first element's address, for the copy engines and the tensor cores.
    #[inline(always)]
    pub fn as_ptr(self) -> *mut T {
        #[cfg(not(target_os = "cuda"))]
        crate::executor::watching().inspect(|executor| executor.expose_shared(self.start.addr()));
        self.start
    }

    #[inline(always)]
    #[track_caller]
    #[cfg_attr(target_os = "cuda", allow(unused_variables))]
    fn element(self, index: usize, written: Option<&T>) -> *mut T {
        check_index(index, self.length);
        // SAFETY: the index is in bounds.
        let element = unsafe { self.start.add(index) };
        #[cfg(not(target_os = "cuda"))]
        if let Some(executor) = crate::executor::watching() {
            executor.access_shared(element.addr(), size_of::<T>(), written.map(bytemuck::bytes_of));
        }
        element
    }
}

/// Nothing implements it. It is there for rustc's message.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "shared memory cannot be indexed, since other threads may change it",
    note = "copy values out with `get(index)` and in with `set(index, value)`, where the index is a `usize`"
)]
pub trait NoIndex {
    fn never(self) -> !;
}

impl<T, I: NoIndex> ops::Index<I> for Shared<T> {
    type Output = T;

    fn index(&self, index: I) -> &T {
        index.never()
    }
}

impl<T, I: NoIndex> ops::IndexMut<I> for Shared<T> {
    fn index_mut(&mut self, index: I) -> &mut T {
        index.never()
    }
}

/// The shared memory whose size the launch chose, as whole `T`s. Every call gives the same memory; cut
/// it up with [`Shared::split_at`] and [`Shared::cast`].
#[inline(always)]
pub fn dynamic<T: Pod>() -> Shared<T> {
    const { assert!(size_of::<T>() > 0, "shared memory cannot be cut into values of no size") };
    Shared { start: dynamic_start(), length: mem::dynamic_smem_size() as usize / size_of::<T>() }
}

/// The start of [`dynamic`] shared memory, aligned for `T` and to at least 16 bytes.
#[inline(always)]
pub fn dynamic_shared_mem<T>() -> *mut T {
    #[cfg(not(target_os = "cuda"))]
    crate::executor::current().expose_shared(dynamic_start::<T>().addr());
    dynamic_start()
}

#[inline(always)]
fn dynamic_start<T>() -> *mut T {
    on_gpu!({
        unsafe extern "C" {
            #[link_name = warpkiln_abi::symbol!(DYNAMIC_SHARED)]
            safe fn request(align: usize) -> *mut u8;
        }
        request(const { align_of::<T>() }).cast()
    }, else crate::executor::current().dynamic_shared().cast())
}

/// Room for `N` values, which the back end allocates once for each `Site`.
#[inline(always)]
pub(crate) fn allocate<T, const N: usize, const ALIGN: usize, Site>() -> *mut T {
    const {
        assert!(
            ALIGN.is_power_of_two() && ALIGN <= 1024,
            "`align` must be a power of two up to 1024"
        )
    };
    on_gpu!({
        unsafe extern "C" {
            #[allow(improper_ctypes)]
            #[link_name = warpkiln_abi::symbol!(SHARED)]
            safe fn request(
                size: usize,
                align: usize,
                site: &core::any::TypeId,
            ) -> *mut u8;
        }
        request(
            const { size_of::<[T; N]>() },
            const { if ALIGN > align_of::<T>() { ALIGN } else { align_of::<T>() } },
            const { &core::intrinsics::type_id::<Site>() },
        )
        .cast()
    }, else {
        let layout = core::alloc::Layout::new::<[T; N]>().align_to(ALIGN).expect("a power of two");
        crate::executor::current().shared(typeid::of::<Site>(), layout).cast()
    })
}

/// The same bits, of which the optimiser can assume nothing. It costs no instruction.
#[inline(always)]
fn settle(mut word: Word) -> Word {
    #[cfg(target_os = "cuda")]
    pure!("/* {} */", inout(reg32) word);
    word
}
