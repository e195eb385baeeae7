//! What the attributes expand to, and above all how each parameter type is passed.
//!
//! A macro sees syntax, and a slice may hide behind an alias. So it asks for `Param::<T>::LAYOUT`,
//! which finds an inherent constant where there is one, and [`Aggregate`]'s otherwise.

use crate::{
    Constant, GridConstant,
    parameter::{Extent, Parameter},
};
use core::marker::PhantomData;
use warpkiln_abi::kernel::Class;

pub use crate::ptx::unroll;
pub use warpkiln_abi::kernel::{Bounds, Descriptor, Param as Accepted};

/// How a parameter is passed, or why a kernel cannot take it.
pub struct Layout(Result<Accepted, &'static str>);

impl Layout {
    const EXCLUSIVE: Self = Self(Err(
        "a kernel cannot take `&mut [T]`, since every thread would get the same one; take `Output<T>`, which gives each thread its own elements, or `Scatter<T>` to write at computed indices",
    ));
    const OWNING: Self = Self(Err(
        "a kernel cannot take a type that needs dropping, since every thread would drop it; take a reference",
    ));

    const fn of<T>(class: Class) -> Self {
        let (size, align) = (size_of::<T>() as u64, align_of::<T>() as u64);
        if core::mem::needs_drop::<T>() {
            Self::OWNING
        } else {
            Self(Ok(Accepted { class, size, align }))
        }
    }

    /// The builder checks what it has captured.
    pub const fn closure<F>() -> Self {
        Self(Ok(Accepted {
            class: Class::Closure,
            size: size_of::<F>() as u64,
            align: align_of::<F>() as u64,
        }))
    }

    #[track_caller]
    pub const fn accepted(self) -> Accepted {
        match self.0 {
            Ok(param) => param,
            Err(reason) => panic!("{}", reason),
        }
    }
}

pub struct Param<T>(PhantomData<T>);

pub trait Aggregate {
    const LAYOUT: Layout;
}

impl<T> Aggregate for Param<T> {
    const LAYOUT: Layout = Layout::of::<T>(Class::Bytes);
}

macro_rules! numbers {
    ($class:ident: $($ty:ty),*) => {$(
        impl Param<$ty> {
            pub const LAYOUT: Layout = Layout::of::<$ty>(Class::$class);
        }
    )*};
}

numbers!(Integer: bool, char, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);
numbers!(Float: f32, f64);

impl<'a, P: Parameter<'a>> Param<P> {
    pub const LAYOUT: Layout = {
        let sizes = P::Extent::SIZES;
        assert!(
            size_of::<P>() == 8 + 8 * sizes,
            "this `Parameter` is not a pointer and the sizes that its `Extent` names"
        );
        Layout::of::<P>(if sizes == 0 { Class::Pointer } else { Class::Slice })
    };
}

impl<T> Param<&mut [T]> {
    pub const LAYOUT: Layout = Layout::EXCLUSIVE;
}

impl Param<&mut str> {
    pub const LAYOUT: Layout = Layout::EXCLUSIVE;
}

impl<T: Copy> Param<GridConstant<'_, T>> {
    pub const LAYOUT: Layout = {
        assert!(size_of::<T>() > 0, "a `GridConstant` cannot be of no size; take the value itself");
        Layout::of::<T>(Class::GridConstant)
    };
}

/// Adds to the bounds a hash of themselves and of the kernel's type.
pub const fn with_layout(bounds: Bounds, of_type: u64) -> Bounds {
    let Bounds { max_threads, block: [x, y, z], cluster: [i, j, k], .. } = bounds;
    let layout = crate::data::layout::<()>("", &[of_type, max_threads, x, y, z, i, j, k]);
    Bounds { layout, ..bounds }
}

/// `version` is the macro's.
pub const fn describe<const N: usize>(
    version: u64,
    bounds: Bounds,
    params: [Accepted; N],
) -> Descriptor<N> {
    warpkiln_abi::expect_version("warpkiln-macros", version, "warpkiln-std");
    Descriptor::new(bounds, params)
}

/// Ties a [`GridConstant`] to a local variable, so that a kernel cannot take a `'static` one and keep it. No
/// borrow on the host does that, as it does for a buffer. Any other parameter goes through [`Unscoped`].
pub struct Scoped<T>(pub T);

impl<'a, T: Copy> Scoped<GridConstant<'a, T>> {
    pub fn within(self, _: &'a ()) -> GridConstant<'a, T> {
        self.0
    }
}

pub trait Unscoped<T> {
    fn within(self, scope: &()) -> T;
}

impl<T> Unscoped<T> for Scoped<T> {
    fn within(self, _: &()) -> T {
        self.0
    }
}

#[track_caller]
pub const fn unroll_count(count: u64) -> u32 {
    assert!(matches!(count, 1..=1024), "`#[unroll(N)]` takes a count from 1 to 1024");
    count as u32
}

#[diagnostic::on_unimplemented(
    message = "a `#[constant]` static cannot have the type `{Self}`",
    note = "rustc would build its first value into the code; make it a `cuda_std::Constant<{Self}>`"
)]
pub trait HostMaySet<T> {}

impl<T> HostMaySet<T> for Constant<T> {}

/// `Declared` is the static's type as written, so that the error names it.
pub const fn with_key<Declared: HostMaySet<T>, T: Copy>(
    constant: Constant<T>,
    key: &'static str,
) -> Constant<T> {
    constant.with_key(key)
}
