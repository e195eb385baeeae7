//! How each parameter type is passed. Only `#[kernel]` uses this.
//!
//! A macro sees syntax, and a slice may hide behind an alias. So it asks for `Param::<T>::LAYOUT`,
//! which finds an inherent constant where there is one, and [`Aggregate`]'s otherwise.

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
                "a kernel cannot take `&mut [T]`, since every thread would get the same one; take `*mut T`"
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
classify!(Exclusive for [T] &mut [T]);
classify!(Exclusive for [] &mut str);
