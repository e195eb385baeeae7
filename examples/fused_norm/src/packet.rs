//! Floats of any width, alone or 16 bytes at a time, which the kernels compute with as `f32`.

use warpkiln::prelude::*;
use warpkiln_python::Element;

/// What a thread loads with one instruction.
pub trait Packet: DeviceData + bytemuck::Pod {
    const LANES: usize;

    /// A copy, made with that instruction.
    fn fetch(&self) -> Self {
        *self
    }

    /// The lanes beyond its own are zero.
    fn read(&self) -> [f32; 8];
    fn write(&mut self, lane: impl Fn(usize) -> f32);
}

pub trait Float: Packet + Element {
    type Wide: Packet;

    fn to_f32(self) -> f32;
    fn from_f32(value: f32) -> Self;
}

macro_rules! floats {
    ($($ty:ty: $lanes:literal, $to:expr, $from:expr;)*) => {$(
        impl Float for $ty {
            type Wide = Wide<[$ty; $lanes]>;

            fn to_f32(self) -> f32 {
                $to(self)
            }

            fn from_f32(value: f32) -> Self {
                $from(value)
            }
        }

        impl Packet for $ty {
            const LANES: usize = 1;

            fn read(&self) -> [f32; 8] {
                std::array::from_fn(|lane| if lane == 0 { $to(*self) } else { 0.0 })
            }

            fn write(&mut self, lane: impl Fn(usize) -> f32) {
                *self = $from(lane(0));
            }
        }

        impl Packet for Wide<[$ty; $lanes]> {
            const LANES: usize = $lanes;

            fn fetch(&self) -> Self {
                Wide::new(self.load())
            }

            fn read(&self) -> [f32; 8] {
                let values: [$ty; $lanes] = bytemuck::cast(*self);
                std::array::from_fn(|lane| values.get(lane).map_or(0.0, |&value| $to(value)))
            }

            fn write(&mut self, lane: impl Fn(usize) -> f32) {
                *self = Wide::new(std::array::from_fn(|index| $from(lane(index))));
            }
        }
    )*};
}

floats! {
    f32: 4, f32::from, f32::from;
    f16: 8, f16::to_f32, f16::from_f32;
    bf16: 8, bf16::to_f32, bf16::from_f32;
}
