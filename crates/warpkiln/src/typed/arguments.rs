//! Which host value stands for which kernel parameter.

use super::{Buffer, Device, Result, Rows, View, ViewMut, error::require, graph::Held};
use crate::TensorMap;
use cuda_std::{
    DeviceData, GridConstant, Output, Output2d, OutputChunks, data::Atomics, output::LONGEST_SIDE,
    tma,
};
use std::{ffi::c_void, mem::transmute_copy, ptr};

/// What the arguments are checked against.
#[doc(hidden)]
pub struct Checks<'a> {
    pub(super) device: &'a Device,
    pub(super) kernel: &'static str,
    pub(super) is_one_thread: bool,
    /// In a capture, where the buffers go.
    pub(super) held: Option<&'a mut Vec<Held>>,
}

impl Checks<'_> {
    /// The address and the length.
    #[inline]
    fn slice<T>(&mut self, view: &View<T>) -> Result<[u64; 2]> {
        let (owner, kernel) = (&view.allocation.device, self.kernel);
        require!(
            owner.is(self.device),
            "`{kernel}` is launched on {}, with a buffer of another `Device`, on {owner}\nhelp: copy it over with `copy_from_buffer`",
            self.device
        );
        if let Some(held) = &mut self.held {
            held.push(view.allocation.clone());
        }
        Ok([view.address, view.length as u64])
    }

    #[inline]
    fn single<T>(&mut self, view: &View<T>) -> Result<[u64; 1]> {
        let [address, length] = self.slice(view)?;
        require!(
            length == 1,
            "`{}` takes a reference to one value, and the buffer has {length}\nhelp: pass a `view` of one",
            self.kernel
        );
        Ok([address])
    }
}

/// A value that may be passed for a kernel's parameter of the type `P`.
///
/// | Parameter | Argument |
/// |---|---|
/// | [`DeviceData`], `GridConstant` of it | The value |
/// | `&[T]`, `*const [T]`, `*const T`; `&T` | `&Buffer<T>` or [`View`]; for `&T`, of one value |
/// | `Output<T>`, `OutputChunks<T, N>`, `*mut [T]`, `*mut T` | `&mut Buffer<T>` or [`ViewMut`] |
/// | `&mut T` | Likewise of one value, in a launch of one thread |
/// | A reference to atomics, or to a slice of them | Likewise, of their numbers |
/// | `Output2d<T>` | [`Buffer::rows`] |
/// | `GridConstant<TensorMap>` | [`TensorMap`] |
///
/// # Safety
/// Only this crate implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a kernel parameter of the type `{P}`",
    note = "a value is passed as itself, a slice as `&buffer`, an output or atomics as `&mut buffer`, and an `Output2d` as `buffer.rows(width)`",
    note = "the host's own memory must first be copied, with `device.upload(&values)`"
)]
pub unsafe trait Argument<P> {
    /// What the kernel gets, with no borrow left in it.
    #[doc(hidden)]
    type Lowered: Copy + Send + Sync + 'static;

    #[doc(hidden)]
    fn lower(self, checks: &mut Checks) -> Result<Self::Lowered>;

    /// Gives the address of each of its PTX parameters.
    #[doc(hidden)]
    #[inline]
    fn addresses(lowered: &Self::Lowered, mut give: impl FnMut(*mut c_void)) {
        if size_of::<Self::Lowered>() > 0 {
            give(ptr::from_ref(lowered).cast_mut().cast());
        }
    }

    /// The parameter, for a thread on the CPU. The buffers are the CPU's, and `lowered` outlives the result.
    #[doc(hidden)]
    unsafe fn raise(lowered: &Self::Lowered) -> P;
}

// SAFETY: the value is the parameter.
unsafe impl<T: DeviceData> Argument<T> for T {
    type Lowered = T;

    fn lower(self, _: &mut Checks) -> Result<T> {
        // Naming it checks a derived type's fields.
        const { assert!(T::LAYOUT != 0) };
        Ok(self)
    }

    unsafe fn raise(lowered: &T) -> T {
        *lowered
    }
}

// SAFETY: the entry takes the value, and makes the reference itself.
unsafe impl<'p, T: DeviceData> Argument<GridConstant<'p, T>> for T {
    type Lowered = T;

    fn lower(self, checks: &mut Checks) -> Result<T> {
        Argument::<T>::lower(self, checks)
    }

    unsafe fn raise(lowered: &T) -> GridConstant<'p, T> {
        // SAFETY: the caller keeps `lowered`.
        unsafe { &*ptr::from_ref(lowered) }.into()
    }
}

// SAFETY: likewise, and the two types are the same 128 aligned bytes.
unsafe impl<'p> Argument<GridConstant<'p, tma::TensorMap>> for TensorMap {
    type Lowered = Self;

    fn lower(self, _: &mut Checks) -> Result<Self> {
        Ok(self)
    }

    unsafe fn raise(lowered: &Self) -> GridConstant<'p, tma::TensorMap> {
        // SAFETY: the caller keeps `lowered`.
        unsafe { &*ptr::from_ref(lowered).cast::<tma::TensorMap>() }.into()
    }
}

/// Each row is for one kind of parameter, whose PTX parameters are all 64-bit words.
macro_rules! buffers {
    ($($access:ident $generics:tt $param:ty, $held:ty: $count:literal by $lower:expr, $raise:expr;)*) => {
        $(buffers!(@both $access $generics $param, $held, $count, $lower, $raise);)*
    };
    (@both reads $generics:tt $param:ty, $held:ty, $($rest:tt)*) => {
        buffers!(@one $generics $param, &'a Buffer<$held>, |buffer| buffer.whole(), $($rest)*);
        buffers!(@one $generics $param, View<'a, $held>, |view| view, $($rest)*);
    };
    (@both writes $generics:tt $param:ty, $held:ty, $($rest:tt)*) => {
        buffers!(@one $generics $param, &'a mut Buffer<$held>, |buffer| buffer.whole(), $($rest)*);
        buffers!(@one $generics $param, ViewMut<'a, $held>, |view| view.0, $($rest)*);
    };
    (@one [$($generics:tt)*] $param:ty, $argument:ty, |$this:ident| $view:expr, $count:literal, $lower:expr, $raise:expr) => {
        // SAFETY: the borrow is shared only where the kernel just reads, and lasts as long as the parameter.
        unsafe impl<'a, $($generics)*> Argument<$param> for $argument {
            type Lowered = [u64; $count];

            #[inline]
            fn lower(self, checks: &mut Checks) -> Result<[u64; $count]> {
                let $this = self;
                $lower(checks, &$view)
            }

            #[inline]
            fn addresses(lowered: &[u64; $count], give: impl FnMut(*mut c_void)) {
                lowered.iter().map(|word| ptr::from_ref(word).cast_mut().cast()).for_each(give);
            }

            #[allow(unused_unsafe)]
            unsafe fn raise(lowered: &[u64; $count]) -> $param {
                let (start, length) = (ptr::with_exposed_provenance_mut(lowered[0] as usize), lowered[$count - 1] as usize);
                // SAFETY: those are the values of a live buffer on the CPU.
                unsafe { $raise(start, length) }
            }
        }
    };
}

buffers! {
    reads [T: DeviceData] &'a [T], T: 2 by Checks::slice, std::slice::from_raw_parts::<T>;
    reads [T: DeviceData] *const [T], T: 2 by Checks::slice, ptr::slice_from_raw_parts::<T>;
    reads [T: DeviceData] &'a T, T: 1 by Checks::single, |start: *mut T, _| &*start;
    reads [T: DeviceData] *const T, T: 1 by pointer, |start: *mut T, _| start.cast_const();
    writes [T: DeviceData] Output<'a, T>, T: 2 by Checks::slice, Output::from_raw_parts;
    writes [T: DeviceData, const N: usize] OutputChunks<'a, T, N>, T: 2 by Checks::slice, OutputChunks::from_raw_parts;
    writes [T: DeviceData] *mut [T], T: 2 by Checks::slice, ptr::slice_from_raw_parts_mut::<T>;
    writes [T: DeviceData] *mut T, T: 1 by pointer, |start: *mut T, _| start;
    writes [T: DeviceData] &'a mut T, T: 1 by exclusive, |start: *mut T, _| &mut *start;
    writes [A: Atomics] &'a [A], A::Numbers: 2 by Checks::slice, std::slice::from_raw_parts::<A>;
    writes [A: Atomics] &'a A, A::Numbers: 1 by Checks::single, |start: *mut A, _| &*start;
}

fn pointer<T>(checks: &mut Checks, view: &View<T>) -> Result<[u64; 1]> {
    checks.slice(view).map(|[address, _]| [address])
}

fn exclusive<T>(checks: &mut Checks, view: &View<T>) -> Result<[u64; 1]> {
    require!(
        checks.is_one_thread,
        "`{}` takes a `&mut`, which every thread of this launch would get\nhelp: launch one thread, or take an `Output`",
        checks.kernel
    );
    checks.single(view)
}

// SAFETY: as for `Output`, and the rows fill the view.
unsafe impl<'a, T: DeviceData> Argument<Output2d<'a, T>> for Rows<'a, T> {
    type Lowered = [u64; 3];

    fn lower(self, checks: &mut Checks) -> Result<[u64; 3]> {
        let ([address, length], width) = (checks.slice(&self.cells.0)?, self.width as u64);
        require!(
            length.is_multiple_of(width),
            "a buffer of {length} values is not whole rows of {width}\nhelp: correct the width"
        );
        let height = length.checked_div(width).unwrap_or(0);
        require!(
            width.max(height) <= LONGEST_SIDE as u64,
            "an `Output2d` of {width} by {height} has a side of more than {LONGEST_SIDE}\nhelp: launch on parts of it, or take an `Output`"
        );
        Ok([address, width, height])
    }

    fn addresses(lowered: &[u64; 3], give: impl FnMut(*mut c_void)) {
        lowered.iter().map(|word| ptr::from_ref(word).cast_mut().cast()).for_each(give);
    }

    unsafe fn raise(lowered: &[u64; 3]) -> Output2d<'a, T> {
        let [address, width, height] = lowered.map(|word| word as usize);
        // SAFETY: those are the values of a live buffer on the CPU.
        unsafe {
            Output2d::from_raw_parts(ptr::with_exposed_provenance_mut(address), width, height)
        }
    }
}

/// The most PTX parameters that a tuple of arguments can come to.
pub const MOST_PARAMS: usize = 3 * 16;

/// A tuple with an [`Argument`] for each parameter of the function pointer `F`. `P` is those parameters.
///
/// # Safety
/// Only this crate implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the arguments of this kernel",
    note = "they are a tuple of at most 16, so one argument is `(x,)`"
)]
pub unsafe trait Arguments<F, P> {
    #[doc(hidden)]
    type Lowered: Copy + Send + Sync + 'static;

    #[doc(hidden)]
    fn lower(self, checks: &mut Checks) -> Result<Self::Lowered>;

    #[doc(hidden)]
    fn addresses(lowered: &Self::Lowered, give: impl FnMut(*mut c_void));

    /// Runs one thread on the CPU. `kernel` is an `F`, and the rest is as for [`Argument::raise`].
    #[doc(hidden)]
    unsafe fn call(kernel: *const (), lowered: &Self::Lowered);
}

macro_rules! tuples {
    (@one $($argument:ident $param:ident)*) => {
        // SAFETY: each argument stands for the parameter in its place.
        #[allow(non_snake_case, unused_variables, unused_mut, clippy::unused_unit)]
        unsafe impl<Kernel: Fn($($param),*), $($argument: Argument<$param>, $param),*> Arguments<Kernel, ($($param,)*)> for ($($argument,)*) {
            type Lowered = ($($argument::Lowered,)*);

            #[inline]
            fn lower(self, checks: &mut Checks) -> Result<Self::Lowered> {
                let ($($argument,)*) = self;
                Ok(($($argument.lower(checks)?,)*))
            }

            #[inline]
            fn addresses(($($param,)*): &Self::Lowered, mut give: impl FnMut(*mut c_void)) {
                $($argument::addresses($param, &mut give);)*
            }

            unsafe fn call(kernel: *const (), ($($param,)*): &Self::Lowered) {
                // SAFETY: as the caller promises.
                unsafe { transmute_copy::<_, Kernel>(&kernel)($($argument::raise($param)),*) }
            }
        }
    };
    () => { tuples!(@one); };
    ($first:ident $param:ident $($rest:ident)*) => {
        tuples!(@one $first $param $($rest)*);
        tuples!($($rest)*);
    };
}
tuples!(A0 P0 A1 P1 A2 P2 A3 P3 A4 P4 A5 P5 A6 P6 A7 P7 A8 P8 A9 P9 A10 P10 A11 P11 A12 P12 A13 P13 A14 P14 A15 P15);
