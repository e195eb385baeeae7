//! Each step's value is copied from the last one's variable, and libnvvm gives the two one place.

use differential_case::{Input, Output};

type Limbs = [u64; 5];

#[inline(never)]
fn mix(a: &Limbs, b: &Limbs) -> Limbs {
    core::array::from_fn(|i| a[i].wrapping_mul(b[(i + 1) % 5] | 1) ^ b[i])
}

#[inline(always)]
fn stir(start: &Limbs, rounds: u64) -> Limbs {
    let mut limbs = *start;
    for _ in 0..rounds % 7 + 1 {
        let [a, b, c, d, e] = limbs;
        limbs = [b ^ a >> 7, c.wrapping_add(a), d ^ b << 3, e.wrapping_mul(c | 1), a ^ d];
    }
    limbs
}

#[inline(never)]
fn chain(start: &Limbs, rounds: u64) -> Limbs {
    let first = mix(start, start);
    let stirred = stir(&first, rounds);
    let second = mix(&stirred, &first);
    let stirred = stir(&second, rounds >> 8);
    let third = mix(&stirred, &second);
    let stirred = stir(&third, rounds >> 16);
    mix(&stirred, &first)
}

pub fn run(x: &Input, out: &mut Output) {
    chain(&[x[0], x[1], x[2], x[3], 5], x[3]).into_iter().for_each(|limb| out.put(limb));
}
