//! Programs that other toolchains have got wrong, with their right answers. `black_box` keeps each
//! from being worked out while compiling.

use super::{Input, Output};
use core::hint::black_box;

pub const WIDEST_SQUARE: &[u64] = &[
    1,
    u64::MAX - 1,
    u64::MAX,
    0,
    0x47f0_0000_0000_0000,
    0,
    0,
    0,
    0xfeff_ffff_ffff_ffff,
    1 << 56,
    3,
    u64::MAX - 3,
];

pub fn widest_square(_: &Input, out: &mut Output) {
    let max = u128::from(black_box(u64::MAX));
    let square = black_box(max * max);
    out.put((square, (square / max, square as f64)));
    out.put((square.checked_mul(black_box(2)), (square.swap_bytes(), square.rotate_left(1))));
}

pub const EDGES: &[u64] =
    &[255, 0, 0, 3f32.to_bits() as u64, 1.5f32.to_bits() as u64, 1, u32::MAX as u64, 1];

pub fn edges_of_numbers(_: &Input, out: &mut Output) {
    let nan = black_box(f32::NAN);
    out.put((black_box(300f32) as u8, (black_box(-1f32) as u32, nan as i32)));
    out.put((cuda_std::GpuFloat::round(black_box(2.5f32)), black_box(5.5f32) % black_box(2.0)));
    out.put((nan != black_box(nan), black_box(1u32).overflowing_sub(black_box(2))));
}

/// Old LLVMs, having inlined `copy`, took its `noalias` to hold between the loop's turns.
pub fn unrolled_noalias(x: &Input, out: &mut Output) {
    fn copy(to: &mut [u32; 2], from: &[u32; 2]) {
        *to = [from[1].wrapping_mul(3), from[0].rotate_left(5)];
    }
    let mut pairs = black_box(x.map(|word| [word as u32, (word >> 32) as u32]));
    for turn in 0..black_box(7) {
        let [to, from] = pairs.get_disjoint_mut([turn % 2, 1 - turn % 2]).unwrap();
        copy(to, from);
    }
    pairs.iter().for_each(|&[low, high]| out.put((low, high)));
}
