//! An array of any framework, as DLPack describes it.

use std::{fmt, ops::Range};
use warpkiln::prelude::{DeviceData, bf16, bytemuck::Pod, f16};

/// The type of an array's elements: DLPack's code, and the number of bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct DType(pub(crate) u8, pub(crate) u16);

const KINDS: [(u8, &str); 6] =
    [(0, "int"), (1, "uint"), (2, "float"), (4, "bfloat"), (5, "complex"), (6, "bool")];

impl DType {
    pub(crate) fn named(name: &str) -> Self {
        let parse =
            |&(code, kind): &(u8, &str)| Some(Self(code, name.strip_prefix(kind)?.parse().ok()?));
        KINDS.iter().find_map(parse).unwrap_or(Self(if name == "bool" { 6 } else { u8::MAX }, 8))
    }
}

/// As NumPy names it.
impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match KINDS.iter().find(|(code, _)| *code == self.0) {
            Some((_, "bool")) => f.write_str("bool"),
            Some((_, kind)) => write!(f, "{kind}{}", self.1),
            None => f.write_str("one that Rust lacks"),
        }
    }
}

/// A number that Python's arrays can hold. Any bits are a value of it, so no array can hold an invalid one.
pub trait Element: DeviceData + Pod {
    /// Its type there.
    const DTYPE: DType;
}

macro_rules! elements {
    ($($code:literal: $($ty:ty),*;)*) => {$($(
        impl Element for $ty {
            const DTYPE: DType = DType($code, 8 * size_of::<Self>() as u16);
        }
    )*)*};
}

elements! {
    0: i8, i16, i32, i64, isize;
    1: u8, u16, u32, u64, usize;
    2: f16, f32, f64;
    4: bf16;
}

/// Where an array's memory is.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Cpu,
    Gpu(u32),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => f.write_str("the CPU"),
            Self::Gpu(ordinal) => write!(f, "GPU {ordinal}"),
        }
    }
}

pub struct Array {
    pub(crate) address: u64,
    pub dtype: DType,
    pub(crate) place: Place,
    pub(crate) is_writable: bool,
    pub shape: Vec<usize>,
    /// In elements. There are none if it is contiguous.
    pub(crate) strides: Vec<i64>,
}

impl Array {
    /// The strides come as they are, and are dropped if they say nothing.
    pub(crate) fn new(
        address: u64,
        dtype: DType,
        place: Place,
        is_writable: bool,
        shape: Vec<usize>,
        strides: &[i64],
    ) -> Self {
        let mut dense = 1;
        let is_contiguous = shape.iter().zip(strides).rev().all(|(&side, &stride)| {
            let is_next = side == 1 || stride == dense;
            dense = dense.saturating_mul(side as i64);
            is_next
        });
        let strides = if is_contiguous || shape.contains(&0) { Vec::new() } else { strides.into() };
        Self { address, dtype, place, is_writable, shape, strides }
    }

    /// How many elements lie from its first to its last. None if it goes backwards.
    pub(crate) fn span(&self) -> Option<usize> {
        if self.strides.is_empty() {
            return self.shape.iter().try_fold(1, |count: usize, &side| count.checked_mul(side));
        }
        self.shape.iter().zip(&self.strides).filter(|&(&side, _)| side > 1).try_fold(
            1,
            |span: usize, (side, &stride)| {
                span.checked_add((side - 1).checked_mul(stride.try_into().ok()?)?)
            },
        )
    }

    pub(crate) fn bytes(&self) -> Range<u64> {
        let size = self.span().unwrap_or(0) as u64 * u64::from(self.dtype.1 / 8);
        self.address..self.address.saturating_add(size)
    }

    /// Its sides with `N` axes, of which the first stands for all the outer ones. It has at least `N - 1`.
    pub(crate) fn sides<const N: usize>(&self) -> [usize; N] {
        let (outer, inner) = self.shape.split_at(self.shape.len() + 1 - N);
        std::array::from_fn(|axis| if axis == 0 { outer.iter().product() } else { inner[axis - 1] })
    }

    /// The strides that go with those. None unless the last is 1, and the outer axes are evenly spaced.
    pub(crate) fn strides<const N: usize>(&self) -> Option<[usize; N]> {
        let (outer, sides) = (self.shape.len() + 1 - N, self.sides::<N>());
        let mut moving = self
            .shape
            .iter()
            .zip(&self.strides)
            .take(outer)
            .filter(|&(&side, _)| side > 1)
            .rev()
            .peekable();
        let first = moving.peek().map_or(0, |&(_, &stride)| stride);
        moving.try_fold(first, |next, (&side, &stride)| {
            (stride == next).then_some(next.saturating_mul(side as i64))
        })?;
        let mut strides = [0; N];
        for axis in 0..N {
            let own = if axis == 0 { first } else { self.strides[outer + axis - 1] };
            strides[axis] =
                if sides[axis] == 1 { usize::from(axis == N - 1) } else { own.try_into().ok()? };
        }
        (strides[N - 1] == 1).then_some(strides)
    }
}
