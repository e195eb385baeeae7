//! Which host value stands for which kernel parameter.

use crate::{
    buffer::{Buffer, Rows, View, ViewMut},
    device::{Device, Held},
    driver::tensor_map::TensorMap,
    error::{Result, require},
};
use cuda_std::{
    DeviceData, GridConstant,
    data::Atomics,
    output::LONGEST_SIDE,
    parameter::{
        self, Access, Exclusive, Extent, Parameter, Reads, Single, Slice, Unchecked, Writes,
    },
    tma,
};
use std::{ffi::c_void, mem::transmute_copy, ptr};

/// What the arguments are checked against.
#[doc(hidden)]
pub struct Checks<'a> {
    pub(crate) device: &'a Device,
    pub(crate) kernel: &'static str,
    pub(crate) is_one_thread: bool,
    /// In a capture, where the buffers go.
    pub(crate) held: Option<&'a mut Vec<Held>>,
}

/// A [`Parameter`]'s pointer, and the sizes that it has of the two that it could.
type Words = [u64; 3];

impl Checks<'_> {
    /// The address and the length.
    #[inline]
    fn buffer<'a, P: Parameter<'a>, T>(&mut self, view: &View<T>) -> Result<[u64; 2]> {
        let (owner, kernel) = (&view.allocation.device, self.kernel);
        require!(
            !P::Access::IS_EXCLUSIVE || self.is_one_thread,
            "`{kernel}` takes a `&mut`, which every thread of this launch would get\nhelp: launch one thread, or take an `Output`"
        );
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
    fn linear<'a, P: Parameter<'a, Extent: Linear>, T>(&mut self, view: &View<T>) -> Result<Words> {
        let [address, length] = self.buffer::<P, T>(view)?;
        require!(
            !P::Extent::IS_SINGLE || length == 1,
            "`{}` takes a reference to one value, and the buffer has {length}\nhelp: pass a `view` of one",
            self.kernel
        );
        Ok([address, length, 0])
    }
}

/// An [`Extent`] that a buffer has with no more said.
pub trait Linear {
    const IS_SINGLE: bool = false;
}

impl Linear for Single {
    const IS_SINGLE: bool = true;
}
impl Linear for Unchecked {}
impl Linear for Slice {}

/// With this [`Access`] to `Element`s, a kernel may change a buffer of `T`.
pub trait Changes<Element, T> {}

impl<T: DeviceData> Changes<T, T> for Writes {}
impl<T: DeviceData> Changes<T, T> for Exclusive {}
impl<A: Atomics> Changes<A, A::Numbers> for Reads {}

/// A value that may be passed for a kernel's parameter of the type `P`.
///
/// | Parameter | Argument |
/// |---|---|
/// | [`DeviceData`], `GridConstant` of it | The value |
/// | A [`Parameter`] that reads, such as `&[T]` or `*const T` | `&Buffer<T>` or [`View`] |
/// | One that writes, such as `Output<T>`, `*mut T` or a slice of atomics | `&mut Buffer<T>` or [`ViewMut`] |
/// | One with rows, such as `Output2d<T>` | [`Buffer::rows`] |
/// | `GridConstant<TensorMap>` | [`TensorMap`] |
///
/// # Safety
/// Only this crate implements it. For a new kind of parameter, implement [`Parameter`].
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

/// The rest of [`Argument`], for any [`Parameter`].
macro_rules! as_words {
    () => {
        type Lowered = Words;

        #[inline]
        fn addresses(lowered: &Words, give: impl FnMut(*mut c_void)) {
            let used = &lowered[..=P::Extent::SIZES];
            used.iter().map(|word| ptr::from_ref(word).cast_mut().cast()).for_each(give);
        }

        unsafe fn raise(&[address, first, second]: &Words) -> P {
            #[repr(C)]
            struct Parts(*mut u8, u64, u64);
            // SAFETY: a `Parameter` is the first of these fields, and they are those of a live buffer on the CPU.
            unsafe {
                transmute_copy(&Parts(
                    ptr::with_exposed_provenance_mut(address as usize),
                    first,
                    second,
                ))
            }
        }
    };
}

macro_rules! buffers {
    ($($argument:ty, |$this:ident| $view:expr, where [$($bound:tt)*];)*) => {$(
        // SAFETY: the borrow is shared only where the kernel just reads, and lasts as long as the parameter.
        #[diagnostic::do_not_recommend]
        unsafe impl<'a, T: DeviceData, P: Parameter<'a, Extent: Linear, $($bound)*>> Argument<P> for $argument {
            as_words!();

            #[inline]
            fn lower(self, checks: &mut Checks) -> Result<Words> {
                let $this = self;
                checks.linear::<P, T>(&$view)
            }
        }
    )*};
}

buffers! {
    &'a Buffer<T>, |buffer| buffer.whole(), where [Access = Reads, Element = T];
    View<'a, T>, |view| view, where [Access = Reads, Element = T];
    &'a mut Buffer<T>, |buffer| buffer.whole(), where [Access: Changes<P::Element, T>];
    ViewMut<'a, T>, |view| view.0, where [Access: Changes<P::Element, T>];
}

// SAFETY: as for a `ViewMut`, and the rows fill it.
#[diagnostic::do_not_recommend]
unsafe impl<'a, T: DeviceData, P: Parameter<'a, Extent = parameter::Rows, Element = T>> Argument<P>
    for Rows<'a, T>
{
    as_words!();

    fn lower(self, checks: &mut Checks) -> Result<Words> {
        let ([address, length], width) = (checks.buffer::<P, T>(&self.cells.0)?, self.width as u64);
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
}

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
