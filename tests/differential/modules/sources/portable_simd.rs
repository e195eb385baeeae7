//! `core::simd`, which is how vectors come out of rustc itself.

use core::simd::{Select, prelude::*, simd_swizzle};
use differential_case::{Input, Output, bytes, hash};

pub fn run(x: &Input, out: &mut Output) {
    #[inline(never)]
    fn mix(a: i16x8, b: i16x8) -> i16x8 {
        a.saturating_add(b).saturating_abs() ^ (a >> 3)
    }
    let all = bytes::<32>(x);
    let (low, high) = (u8x16::from_slice(&all), u8x16::from_slice(&all[16..]));
    let less = low.simd_lt(high);
    out.put((less.to_bitmask(), (less.any(), less.all())));
    out.put((less.first_set(), hash(&less.select(low, high.reverse()).to_array())));
    out.put(hash(&Mask::<i8, 16>::from_bitmask(x[0]).select(low.count_ones(), high.leading_zeros()).to_array()));
    out.put(hash(&low.swizzle_dyn(high % Simd::splat(20)).to_array()));
    out.put(hash(&low.interleave(high).0.rotate_elements_left::<5>().to_array()));

    let words = u64x4::from_array(*x);
    let shorts = mix(simd_swizzle!(low, [0, 2, 4, 6, 8, 10, 12, 14]).cast::<i16>() << 7, high.resize::<8>(0).cast::<i8>().cast());
    out.put((shorts.reduce_sum(), (shorts.reduce_min(), shorts.reduce_xor())));
    out.put(((words * words.swap_bytes()).reduce_max(), (words / (words >> 9 | Simd::splat(1))).reduce_sum()));

    let indices = (words % Simd::splat(40)).cast::<usize>();
    let mut copy = all;
    Simd::gather_or(&all, indices, Simd::splat(9)).reverse().scatter(&mut copy, indices);
    out.put((hash(&copy), hash(&u8x8::load_or_default(&all[..x[1] as usize % 12]).to_array())));

    let floats = words.cast::<i32>().cast::<f32>() / Simd::splat(7.0);
    out.put(((floats * floats.abs()).reduce_sum(), floats.simd_clamp(Simd::splat(-9.5), Simd::splat(1e6)).reduce_max()));
    out.put((floats.cast::<u8>().reduce_or(), f64x4::from_bits(words).is_normal().to_bitmask()));
}
