//! What the attributes expand to, and above all how each parameter type is passed.
//!
//! A macro sees syntax, and a slice may hide behind an alias. So it asks for `Param::<T>::LAYOUT`,
//! which finds an inherent constant where there is one, and [`Aggregate`]'s otherwise.

use crate::{Constant, GridConstant, Output, Output2d, OutputChunks};
use core::marker::PhantomData;

/// The back end reads a table of these, as three 64-bit words each.
#[repr(C)]
pub struct Layout {
    class: Class,
    size: u64,
    align: u64,
}

#[repr(u64)]
enum Class {
    Bytes,
    Integer,
    Float,
    Pointer,
    Slice,
    GridConstant,
    // These never reach the back end.
    Exclusive,
    Owning,
}

impl Layout {
    const fn of<T>(class: Class) -> Self {
        let class = if core::mem::needs_drop::<T>() { Class::Owning } else { class };
        Self { class, size: size_of::<T>() as u64, align: align_of::<T>() as u64 }
    }

    #[track_caller]
    pub const fn accepted(self) -> Self {
        match self.class {
            Class::Exclusive => panic!(
                "a kernel cannot take `&mut [T]`, since every thread would get the same one; take `Output<T>` or `*mut T`"
            ),
            Class::Owning => panic!(
                "a kernel cannot take a type that needs dropping, since every thread would drop it; take a reference"
            ),
            _ => self,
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

macro_rules! classify {
    ($class:ident for $generics:tt $($ty:ty),*) => {
        $(classify!(@one $class $generics $ty);)*
    };
    (@one $class:ident [$($generic:ident)?] $ty:ty) => {
        impl<$($generic)?> Param<$ty> {
            pub const LAYOUT: Layout = Layout::of::<$ty>(Class::$class);
        }
    };
}

classify!(Integer for [] bool, char, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);
classify!(Float for [] f32, f64);
classify!(Pointer for [T] &T, &mut T, *const T, *mut T);
classify!(Slice for [T] &[T], *const [T], *mut [T]);
classify!(Slice for [] &str);
classify!(Slice for [T] Output<'_, T>, Output2d<'_, T>);
classify!(Exclusive for [T] &mut [T]);
classify!(Exclusive for [] &mut str);

impl<T, const N: usize> Param<OutputChunks<'_, T, N>> {
    pub const LAYOUT: Layout = Layout::of::<&[T]>(Class::Slice);
}

impl<T: Copy> Param<GridConstant<'_, T>> {
    pub const LAYOUT: Layout = {
        assert!(size_of::<T>() > 0, "a `GridConstant` cannot be of no size; take the value itself");
        Layout::of::<T>(Class::GridConstant)
    };
}

/// `#[kernel]`'s arguments, with 0 for those not given. The back end reads it as ten 64-bit words.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Bounds {
    pub max_threads: u64,
    min_blocks: u64,
    max_registers: u64,
    pub block: [u64; 3],
    pub cluster: [u64; 3],
    /// A hash of how this side lays out the parameters and what they point to, and of the bounds.
    pub layout: u64,
}

impl Bounds {
    pub const NONE: Self = Self {
        max_threads: 0,
        min_blocks: 0,
        max_registers: 0,
        block: [0; 3],
        cluster: [0; 3],
        layout: 0,
    };

    pub const fn with_layout(self, of_params: u64) -> Self {
        let Self { max_threads, block: [x, y, z], cluster: [i, j, k], .. } = self;
        Self {
            layout: crate::data::layout::<()>("", &[of_params, max_threads, x, y, z, i, j, k]),
            ..self
        }
    }

    #[track_caller]
    pub const fn max_threads(self, max_threads: u64) -> Self {
        assert!(matches!(max_threads, 1..=1024), "`max_threads` must be from 1 to 1024");
        Self { max_threads, ..self }
    }

    #[track_caller]
    pub const fn min_blocks(self, min_blocks: u64) -> Self {
        assert!(matches!(min_blocks, 1..=32), "`min_blocks` must be from 1 to 32");
        Self { min_blocks, ..self }
    }

    #[track_caller]
    pub const fn max_registers(self, max_registers: u64) -> Self {
        assert!(matches!(max_registers, 24..=255), "`max_registers` must be from 24 to 255");
        Self { max_registers, ..self }
    }

    #[track_caller]
    pub const fn block(self, block: [u64; 3]) -> Self {
        assert!(
            matches!(volume(block), 1..=1024) && block[2] <= 64,
            "a `block` must have from 1 to 1024 threads, and at most 64 along z"
        );
        Self { block, ..self }
    }

    #[track_caller]
    pub const fn cluster(self, cluster: [u64; 3]) -> Self {
        assert!(matches!(volume(cluster), 1..=16), "a `cluster` must have from 1 to 16 blocks");
        Self { cluster, ..self }
    }

    #[track_caller]
    pub const fn checked(self) -> Self {
        let (has_most, has_exact) = (self.max_threads != 0, self.block[0] != 0);
        assert!(!(has_most && has_exact), "`block` already sets `max_threads`; remove one");
        assert!(
            self.min_blocks == 0 || has_most || has_exact,
            "`min_blocks` means nothing without a block's size; add `max_threads` or `block`"
        );
        self
    }
}

const fn volume([x, y, z]: [u64; 3]) -> u64 {
    x.saturating_mul(y).saturating_mul(z)
}

#[track_caller]
pub const fn unroll_count(count: u64) -> u32 {
    assert!(matches!(count, 1..=1024), "`#[unroll(N)]` takes a count from 1 to 1024");
    count as u32
}

/// Marks the loop around it, for the back end.
#[inline(always)]
pub fn unroll(count: u32) {
    #[cfg(target_os = "cuda")]
    {
        unsafe extern "C" {
            safe fn __warpkiln_unroll(count: u32);
        }
        __warpkiln_unroll(count);
    }
}

#[diagnostic::on_unimplemented(
    message = "a `#[constant]` static cannot have the type `{Self}`",
    note = "rustc would build its first value into the code; make it a `cuda_std::Constant<{Self}>`"
)]
pub trait HostMaySet<T> {}

impl<T> HostMaySet<T> for Constant<T> {}

/// `Declared` is the static's type as written, so that the error names it.
pub const fn named<Declared: HostMaySet<T>, T: Copy>(
    constant: Constant<T>,
    name: &'static str,
) -> Constant<T> {
    constant.named(name)
}
