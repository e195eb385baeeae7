//! What may cross between the host and the GPU, and a check that both lay it out alike.

use crate::{
    Constant, GridConstant,
    atomic::{Atomic, Number, Scope},
    packed::{Bf16x2, F16x2},
    parameter::Parameter,
    wide::Wide,
};
use bytemuck::{Pod, bytes_of};
use core::{marker::PhantomData, num, ops, sync::atomic};

/// A value that means the same on the host and on the GPU, so that a typed launch may copy it across.
/// Derive it for your own types:
///
/// ```
/// #[derive(Clone, Copy, cuda_std::DeviceData)]
/// pub struct Particle {
///     pub position: [f32; 3],
///     pub charge: Option<i8>,
/// }
/// ```
///
/// Deriving it also lets other code make values field by field, as `zeroed` and a `Scatter` do. So do not derive it
/// for a type whose `unsafe` code relies on how its fields relate.
///
/// # Safety
/// The value holds no reference or pointer, `LAYOUT` changes with its layout, and the other constants are right.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be copied to the GPU",
    note = "add `#[derive(cuda_std::DeviceData)]` to a type of your own, or wrap another crate's `Pod` type in `cuda_std::AsPod`",
    note = "a reference or a `Vec` points into the host's memory; put its contents in a `Buffer`"
)]
pub unsafe trait DeviceData: Copy + Send + Sync + 'static {
    /// A hash of the size, the alignment and the fields.
    const LAYOUT: u64;
    /// What `Device::zeroed` fills a buffer with: 0, `false` or `None` in each field. An enum has its variant whose
    /// discriminant is 0, or with fields its first.
    const ZERO: Option<Self> = None;
    /// Whether any bits are a value of it.
    const IS_PLAIN: bool = false;
    /// For a plain type, its size without the padding.
    #[doc(hidden)]
    const PLAIN_BYTES: usize = 0;

    /// For a plain type, a hash of its bits without the padding.
    #[doc(hidden)]
    fn digest(&self) -> u64 {
        0
    }
}

/// Makes [`DeviceData`] of any type that is plain bytes, such as nalgebra's matrices.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(transparent)]
pub struct AsPod<T>(pub T);

impl<T> ops::Deref for AsPod<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

const fn mix(hash: u64, part: u64) -> u64 {
    (hash ^ part).wrapping_mul(0x100_0000_01B3).rotate_left(23)
}

#[doc(hidden)]
pub fn digest(parts: impl IntoIterator<Item = u64>) -> u64 {
    parts.into_iter().fold(1, mix)
}

/// FNV-1a of a name, of a type's size and alignment, and of further numbers. Never 0.
#[doc(hidden)]
pub const fn layout<T>(name: &str, parts: &[u64]) -> u64 {
    let mut hash = mix(mix(0xCBF2_9CE4_8422_2325, size_of::<T>() as u64), align_of::<T>() as u64);
    let mut index = 0;
    while index < name.len() + parts.len() {
        hash = mix(
            hash,
            if index < name.len() {
                name.as_bytes()[index] as u64
            } else {
                parts[index - name.len()]
            },
        );
        index += 1;
    }
    hash | 1
}

/// How this compiler lays out an enum with a tag. The host's compiler need not be the GPU's.
#[doc(hidden)]
pub const TAGS: u64 = {
    #[allow(dead_code, reason = "the fields are read as bytes")]
    enum Tagged {
        First(u8, u32, u16),
        Second(u16, u8, u32),
    }
    // SAFETY: at these sizes each byte holds a field or the tag.
    let samples = unsafe {
        [
            bits::<_, 8>(Tagged::First(2, 3, 4)),
            bits::<_, 8>(Tagged::Second(2, 3, 4)),
            bits::<_, 2>(Some(2u8)),
        ]
    };
    layout::<Tagged>("", &samples)
};

/// Likewise, which of a field's spare values it takes for the other variants.
#[doc(hidden)]
pub const NICHES: u64 = {
    #[allow(dead_code, reason = "the field gives the spare values")]
    enum Around {
        Before,
        Field(bool),
        After,
    }
    // SAFETY: at these sizes the whole value is the one field.
    let samples = unsafe {
        [
            bits::<_, 1>(None::<bool>),
            bits::<_, 1>(None::<Option<bool>>),
            bits::<_, 1>(None::<core::cmp::Ordering>),
            bits::<_, 4>(None::<char>),
            bits::<_, 1>(Around::Before),
            bits::<_, 1>(Around::After),
        ]
    };
    layout::<Around>("", &samples)
};

/// Its bytes, or 0 if it has another size.
///
/// # Safety
/// If it has that size, it has no padding.
const unsafe fn bits<T, const SIZE: usize>(value: T) -> u64 {
    let (value, mut word) = (core::mem::ManuallyDrop::new(value), 0);
    if size_of::<T>() == SIZE && SIZE <= size_of::<u64>() {
        // SAFETY: both have that many bytes.
        unsafe { (&raw mut word).cast::<u8>().copy_from((&raw const value).cast(), SIZE) };
    }
    word
}

macro_rules! data {
    ($([$($generics:tt)*] $ty:ty = $name:expr, $parts:expr, { $($rest:tt)* })*) => {$(
        // SAFETY: it holds numbers, and what is `DeviceData` itself.
        unsafe impl<$($generics)*> DeviceData for $ty {
            const LAYOUT: u64 = layout::<Self>($name, &$parts);
            $($rest)*
        }
    )*};
    ($rest:tt for $($ty:ty),*) => { data! { $([] $ty = stringify!($ty), [], $rest)* } };
}

/// The rest of [`DeviceData`], for a type that is `Pod`.
macro_rules! as_pod {
    ($bytes_of:expr) => {
        // SAFETY: any bits are a value.
        const ZERO: Option<Self> = Some(unsafe { core::mem::zeroed() });
        const IS_PLAIN: bool = true;
        const PLAIN_BYTES: usize = size_of::<Self>();

        fn digest(&self) -> u64 {
            let bytes_of: fn(&Self) -> &[u8] = $bytes_of;
            $crate::data::digest(bytes_of(self).iter().map(|&byte| byte.into()))
        }
    };
}
pub(crate) use as_pod;

data!({ as_pod!(bytes_of); } for (), u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64);
data!({ as_pod!(bytes_of); } for half::f16, half::bf16, F16x2, Bf16x2);
data!({ const ZERO: Option<Self> = Some(false); } for bool);
data!({ const ZERO: Option<Self> = Some('\0'); } for char);
data!({} for num::NonZeroU8, num::NonZeroU16, num::NonZeroU32, num::NonZeroU64, num::NonZeroUsize);
data!({} for num::NonZeroI32, num::NonZeroI64);
data! {
    [T: DeviceData, const N: usize] [T; N] = "array", [T::LAYOUT], {
        const ZERO: Option<Self> = if let Some(zero) = T::ZERO { Some([zero; N]) } else { None };
        const IS_PLAIN: bool = T::IS_PLAIN;
        const PLAIN_BYTES: usize = N * T::PLAIN_BYTES;

        fn digest(&self) -> u64 {
            digest(self.iter().map(T::digest))
        }
    }
    [T: DeviceData] Option<T> = "Option", [T::LAYOUT, if size_of::<Self>() == size_of::<T>() { NICHES } else { TAGS }], {
        const ZERO: Option<Self> = Some(None);
    }
    [T: DeviceData] num::Wrapping<T> = "Wrapping", [T::LAYOUT], {
        const ZERO: Option<Self> = if let Some(zero) = T::ZERO { Some(Self(zero)) } else { None };
        const IS_PLAIN: bool = T::IS_PLAIN;
        const PLAIN_BYTES: usize = T::PLAIN_BYTES;

        fn digest(&self) -> u64 {
            self.0.digest()
        }
    }
    [T: DeviceData + Pod] Wide<T> = "Wide", [T::LAYOUT], { as_pod!(bytes_of); }
    [T: Pod + Send + Sync] AsPod<T> = "AsPod", [], { as_pod!(|value| bytes_of(&value.0)); }
    [T: Send + Sync + 'static] PhantomData<T> = "PhantomData", [], { as_pod!(|_| &[]); }
}

macro_rules! tuples {
    ($(($($ty:ident $field:tt),*))*) => {$(
        data! { [$($ty: DeviceData),*] ($($ty,)*) = "tuple", [$($ty::LAYOUT, core::mem::offset_of!(Self, $field) as u64),*], {
            const ZERO: Option<Self> = if $($ty::ZERO.is_some())&&* { Some(($($ty::ZERO.unwrap(),)*)) } else { None };
            const IS_PLAIN: bool = $($ty::IS_PLAIN)&&*;
            const PLAIN_BYTES: usize = 0 $(+ $ty::PLAIN_BYTES)*;

            fn digest(&self) -> u64 {
                digest([$(self.$field.digest()),*])
            }
        } }
    )*};
}
tuples!((A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) (A 0, B 1, C 2, D 3, E 4, F 5));

/// An atomic, or an array of them, which the host keeps as plain numbers.
///
/// # Safety
/// It has the size of `Numbers`, and is aligned to at most 8 bytes and at most its size.
pub unsafe trait Atomics: Sync {
    /// What the host's buffer holds for one.
    type Numbers: DeviceData;
    /// Whether the CPU executor is told of each operation, and so can keep them in order.
    #[doc(hidden)]
    const IS_WATCHED: bool = false;
}

// SAFETY: each of these is `repr(transparent)` or documented to have its number's layout.
unsafe impl<T: Number + DeviceData, S: Scope + Sync> Atomics for Atomic<T, S> {
    type Numbers = T;
    const IS_WATCHED: bool = true;
}

// SAFETY: arrays of like elements are alike.
unsafe impl<A: Atomics, const N: usize> Atomics for [A; N] {
    type Numbers = [A::Numbers; N];
    const IS_WATCHED: bool = A::IS_WATCHED;
}

macro_rules! core_atomics {
    ($($atomic:ident $number:ty),*) => {$(
        // SAFETY: `core` documents the same size and bit validity.
        unsafe impl Atomics for atomic::$atomic {
            type Numbers = $number;
        }
    )*};
}
core_atomics!(AtomicBool bool, AtomicU8 u8, AtomicU16 u16, AtomicU32 u32, AtomicU64 u64, AtomicUsize usize);
core_atomics!(AtomicI8 i8, AtomicI16 i16, AtomicI32 i32, AtomicI64 i64, AtomicIsize isize);

/// `#[kernel]` asks for `Describe::<T>::LAYOUT`, which finds one of the inherent constants below where it
/// can, and otherwise [`Opaque`]'s. It asks the same of [`DescribeAtomics`], and mixes the two.
#[doc(hidden)]
pub struct Describe<T>(PhantomData<T>);

#[doc(hidden)]
pub struct DescribeAtomics<T>(PhantomData<T>);

#[doc(hidden)]
pub struct DescribeValue<T>(PhantomData<T>);

#[doc(hidden)]
pub trait Opaque {
    const LAYOUT: u64 = 0;
}

impl<T> Opaque for Describe<T> {}
impl<T> Opaque for DescribeAtomics<T> {}
impl<T> Opaque for DescribeValue<T> {}

impl<T: DeviceData> DescribeValue<T> {
    pub const LAYOUT: u64 = T::LAYOUT;
}

impl<'a, P: Parameter<'a, Element: DeviceData>> Describe<P> {
    pub const LAYOUT: u64 =
        layout::<P>(P::NAME, &[P::Element::LAYOUT, layout::<()>("", P::NUMBERS)]);
}

impl<'a, P: Parameter<'a, Element: Atomics>> DescribeAtomics<P> {
    pub const LAYOUT: u64 = layout::<P>(
        P::NAME,
        &[<P::Element as Atomics>::Numbers::LAYOUT, layout::<()>("", P::NUMBERS)],
    );
}

impl<T: DeviceData> Describe<GridConstant<'_, T>> {
    pub const LAYOUT: u64 = layout::<()>("GridConstant", &[T::LAYOUT]);
}

impl<T: DeviceData> Describe<Constant<T>> {
    pub const LAYOUT: u64 = T::LAYOUT;
}
