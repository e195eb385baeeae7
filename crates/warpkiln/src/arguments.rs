//! Which host value stands for which kernel parameter.

use crate::{
    device::Device,
    driver::tensor_map::TensorMap,
    error::{Result, require},
    launch::Output,
    memory::{
        allocation::Allocation,
        buffer::Buffer,
        shaped::{Rows, Shaped, ShapedMut},
        view::{View, ViewMut},
    },
    stream::Claim,
};
use cuda_std::{
    DeviceData, GridConstant,
    data::Atomics,
    parameter::{
        self, Access, Exclusive, Extent, Layers, Parameter, Reads, Single, Slice, StridedLayers,
        StridedRows, Unchecked, Writes,
    },
    tma,
};
use std::{ffi::c_void, mem::transmute_copy, ptr, sync::Arc};
use warpkiln_abi::instance::Piece;

/// What the arguments are checked against, and what they say about the launch.
#[doc(hidden)]
pub struct Checks<'a> {
    pub(crate) device: &'a Device,
    pub(crate) kernel: &'static str,
    pub(crate) claims: Vec<Claim>,
    /// `None` unless the launch takes its shape from them.
    pub(crate) outputs: Option<Vec<Output>>,
    /// The pieces of the closures that are still to come.
    pub(crate) closures: &'static [&'static [Piece]],
    pub(crate) is_exclusive: bool,
    pub(crate) is_unwatched: bool,
}

/// A [`Parameter`]'s pointer, and the sizes that it has of the five that it could.
type Words = [u64; 6];

impl Checks<'_> {
    #[inline]
    pub(crate) fn claim(&mut self, allocation: &Arc<Allocation>, writes: bool) -> Result<()> {
        let owner = &allocation.device;
        require!(
            owner.shares_memory_with(self.device),
            "`{}` is launched on {}, with a buffer of another `Device`, on {owner}\nhelp: copy it over with `copy_from_buffer`",
            self.kernel,
            self.device
        );
        self.claims.push(allocation.claim(writes));
        Ok(())
    }

    /// `sides` starts with the fastest axis.
    #[inline]
    fn buffer<'a, P: Parameter<'a>, T>(
        &mut self,
        view: &View<T>,
        writes: bool,
        sides: &[usize],
    ) -> Result<()> {
        self.claim(view.allocation, writes)?;
        self.is_exclusive |= P::Access::IS_EXCLUSIVE;
        if let Some((outputs, owner)) = self.outputs.as_mut().zip(P::OWNER) {
            outputs.push(Output::new(owner, sides));
        }
        Ok(())
    }

    #[inline]
    fn linear<'a, P: Parameter<'a, Extent: Linear>, T>(
        &mut self,
        view: &View<T>,
        writes: bool,
    ) -> Result<Words> {
        let length = view.length;
        self.buffer::<P, T>(view, writes, &[length])?;
        require!(
            !P::Extent::IS_SINGLE || length == 1,
            "`{}` takes a reference to one value, and the buffer has {length}\nhelp: pass a `view` of one",
            self.kernel
        );
        Ok([view.address, length as u64, 0, 0, 0, 0])
    }

    fn array<'a, P: Parameter<'a, Extent: Axes<N>>, T: DeviceData, const N: usize>(
        &mut self,
        array: Shaped<T, N>,
        writes: bool,
    ) -> Result<Words> {
        let ((address, mut strides), mut sides) = (array.layout()?, array.sides);
        sides.reverse();
        strides.reverse();
        self.buffer::<P, T>(&array.values, writes, &sides)?;
        let at = |sizes: [usize; N], axis| sizes.get(axis).map_or(0, |&size: &usize| size as u64);
        let [width, height, depth] = [0, 1, 2].map(|axis| at(sides, axis));
        Ok(match P::Extent::HAS_STRIDES {
            true => [address, width, height, at(strides, 1), depth, at(strides, 2)],
            false => [address, width, height, depth, 0, 0],
        })
    }
}

/// An [`Extent`] with so many axes.
pub trait Axes<const N: usize> {
    const HAS_STRIDES: bool = false;
}

impl Axes<2> for parameter::Rows {}
impl Axes<3> for Layers {}
impl Axes<2> for StridedRows {
    const HAS_STRIDES: bool = true;
}
impl Axes<3> for StridedLayers {
    const HAS_STRIDES: bool = true;
}

/// One that can describe a window.
pub trait Strided {}

impl Strided for StridedRows {}
impl Strided for StridedLayers {}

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
pub trait Changes<Element, T> {
    const IS_WATCHED: bool = true;
}

impl<T: DeviceData> Changes<T, T> for Writes {}
impl<T: DeviceData> Changes<T, T> for Exclusive {}
impl<A: Atomics> Changes<A, A::Numbers> for Reads {
    const IS_WATCHED: bool = A::IS_WATCHED;
}

/// A value that may be passed for a kernel's parameter of the type `P`.
///
/// | Parameter | Argument |
/// |---|---|
/// | [`DeviceData`], `GridConstant` of it | The value |
/// | A [`Parameter`] that reads, such as `&[T]` or `*const T` | `&Buffer<T>` or [`View`] |
/// | One that writes, such as `Output<T>`, `*mut T` or a slice of atomics | `&mut Buffer<T>` or [`ViewMut`] |
/// | `Input2d<T>`, `Input3d<T>` | [`Buffer::shaped`] |
/// | An output with rows, such as `Output2d<T>` | [`Buffer::shaped_mut`] or [`Buffer::rows`] |
/// | `GridConstant<TensorMap>` | [`TensorMap`] |
///
/// # Safety
/// Only this crate implements it. For a new kind of parameter, implement [`Parameter`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a kernel parameter of the type `{P}`",
    note = "a value is passed as itself, a slice as `&buffer`, an output or atomics as `&mut buffer`, and an array as `buffer.shaped([height, width])`, or for an output `shaped_mut`",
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
    fn addresses(lowered: &Self::Lowered, give: &mut dyn FnMut(*mut c_void)) {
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
        fn addresses(lowered: &Words, give: &mut dyn FnMut(*mut c_void)) {
            for word in &lowered[..=P::Extent::SIZES] {
                give(ptr::from_ref(word).cast_mut().cast());
            }
        }

        unsafe fn raise(&[address, sizes @ ..]: &Words) -> P {
            #[repr(C)]
            struct Parts(*mut u8, [u64; 5]);
            // SAFETY: a `Parameter` is the first of these words, and they are those of a live buffer on the CPU.
            unsafe {
                transmute_copy(&Parts(ptr::with_exposed_provenance_mut(address as usize), sizes))
            }
        }
    };
}

macro_rules! buffers {
    ($($argument:ty $(, const $n:ident)?, where [$($bound:tt)*], |$this:ident, $checks:ident| $lower:expr;)*) => {$(
        // SAFETY: the borrow is shared only where the kernel just reads, and lasts as long as the parameter. The sizes
        // describe elements of the view.
        #[diagnostic::do_not_recommend]
        unsafe impl<'a, T: DeviceData, P: Parameter<'a, $($bound)*> $(, const $n: usize)?> Argument<P> for $argument {
            as_words!();

            #[inline]
            fn lower(self, $checks: &mut Checks) -> Result<Words> {
                let $this = self;
                $lower
            }
        }
    )*};
}

buffers! {
    &'a Buffer<T>, where [Extent: Linear, Access = Reads, Element = T],
        |buffer, checks| checks.linear::<P, T>(&buffer.whole(), false);
    View<'a, T>, where [Extent: Linear, Access = Reads, Element = T],
        |view, checks| checks.linear::<P, T>(&view, false);
    &'a mut Buffer<T>, where [Extent: Linear, Access: Changes<P::Element, T>],
        |buffer, checks| Argument::<P>::lower(buffer.view_mut(..), checks);
    ViewMut<'a, T>, where [Extent: Linear, Access: Changes<P::Element, T>], |view, checks| {
        checks.is_unwatched |= !P::Access::IS_WATCHED;
        checks.linear::<P, T>(&view.0, true)
    };
    Shaped<'a, T, N>, const N, where [Extent: Axes<N> + Strided, Access = Reads, Element = T],
        |array, checks| checks.array::<P, T, N>(array, false);
    ShapedMut<'a, T, N>, const N, where [Extent: Axes<N>, Element = T],
        |array, checks| checks.array::<P, T, N>(array.0, true);
    Rows<'a, T>, where [Extent: Axes<2>, Element = T],
        |rows, checks| checks.array::<P, T, 2>(rows.shaped()?.0, true);
}

/// A function pointer whose parameters are the tuple `P`.
///
/// With one implementation to try, rustc would say that the kernel has the wrong number of parameters for the launch.
/// With a second that never applies, which `Which` keeps apart, it gives this message.
#[diagnostic::on_unimplemented(
    message = "this launch has the wrong number of arguments for its kernel",
    label = "the kernel is a `{Self}`",
    note = "pass one argument for each of the kernel's parameters"
)]
pub trait Takes<P, Which> {
    fn call(self, parameters: P);
}

pub trait Never {
    fn never(self) -> !;
}

#[diagnostic::do_not_recommend]
impl<Kernel: Never, P> Takes<P, bool> for Kernel {
    fn call(self, _: P) {
        self.never()
    }
}

/// A tuple with an [`Argument`] for each parameter of the function pointer `F`. rustc infers `P`.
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
    fn addresses(lowered: &Self::Lowered, give: &mut dyn FnMut(*mut c_void));

    /// Runs one thread on the CPU. `kernel` is an `F`, and the rest is as for [`Argument::raise`].
    #[doc(hidden)]
    unsafe fn call(kernel: *const (), lowered: &Self::Lowered);
}

macro_rules! tuples {
    (@one $($argument:ident $param:ident)*) => {
        #[diagnostic::do_not_recommend]
        #[allow(non_snake_case)]
        impl<Kernel: Fn($($param),*), $($param),*> Takes<($($param,)*), ()> for Kernel {
            fn call(self, ($($param,)*): ($($param,)*)) {
                self($($param),*)
            }
        }

        // SAFETY: each argument stands for the parameter in its place.
        #[allow(non_snake_case, unused_variables, unused_mut, clippy::unused_unit)]
        unsafe impl<Which, Kernel: Takes<($($param,)*), Which>, $($argument: Argument<$param>, $param),*> Arguments<Kernel, (Which, $($param,)*)> for ($($argument,)*) {
            type Lowered = ($($argument::Lowered,)*);

            #[inline]
            fn lower(self, checks: &mut Checks) -> Result<Self::Lowered> {
                let ($($argument,)*) = self;
                Ok(($($argument.lower(checks)?,)*))
            }

            #[inline]
            fn addresses(($($param,)*): &Self::Lowered, give: &mut dyn FnMut(*mut c_void)) {
                $($argument::addresses($param, give);)*
            }

            unsafe fn call(kernel: *const (), ($($param,)*): &Self::Lowered) {
                // SAFETY: as the caller promises.
                unsafe { transmute_copy::<_, Kernel>(&kernel).call(($($argument::raise($param),)*)) }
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
