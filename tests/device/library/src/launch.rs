//! The attributes of kernels and of loops.

use crate::put;
use cuda_std::{device, prelude::*};

/// Keeps about 64 values in registers.
#[device]
#[inline(always)]
pub fn churn(seed: u32, rounds: u32) -> u32 {
    let mut state: [u32; 64] = core::array::from_fn(|i| seed.wrapping_mul(i as u32 * 2 + 1));
    #[unroll(1)]
    for _ in 0..rounds {
        #[unroll]
        for i in 0..64 {
            state[i] =
                state[i].rotate_left(5) ^ state[(i + 17) % 64].wrapping_mul(state[(i + 1) % 64]);
        }
    }
    let (mut sum, mut left) = (state.into_iter().fold(0, u32::wrapping_add), rounds * 3 + 1);
    #[unroll(4)]
    while left > 0 {
        left -= 1;
        if sum % 5 == 0 {
            sum = sum.wrapping_add(left + 1);
            continue;
        }
        sum = sum.wrapping_mul(31) ^ left;
    }
    sum
}

macro_rules! kernels {
    ($($name:ident($($bounds:tt)*);)*) => {$(
        #[kernel($($bounds)*)]
        pub fn $name(rounds: u32, out: Output<u32>) {
            put(out, churn(thread::index(), rounds));
        }
    )*};
}

const TILE: usize = 8;

kernels! {
    unbounded();
    at_most_96(max_threads = 96);
    exactly_8_by_4(block = (TILE, TILE / 2));
    capped_at_40(max_registers = 40);
    four_of_256(max_threads = 256, min_blocks = 4);
}
