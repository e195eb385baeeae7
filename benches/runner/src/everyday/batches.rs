//! The everyday kernels' arguments.

use super::{Case, Numbers::*, Shape::*, input, output, picture, sized, value};
use crate::data::{floats, random};
use cuda_std::f16;

pub const BATCHES: &[[Case; 10]] = &[FIRST];

/// 128 MiB of 32-bit values, which is more than the L2 cache holds.
const MANY: usize = 1 << 25;
/// For kernels that do more with each.
const SOME: usize = 1 << 22;
const WIDTH: usize = 7680;
const HEIGHT: usize = 4320;

fn halves(count: usize) -> Vec<f16> {
    random(count, |random| f16::from_f32(2.0 * random.f32() - 1.0))
}

fn words(count: usize) -> Vec<u32> {
    random(count, |random| random.u32(..))
}

/// Indices below `count`, `each` for every element, and near it as those of a mesh are.
fn neighbours(count: usize, each: usize) -> Vec<u32> {
    let steps = random(count * each, |random| random.usize(..2048));
    steps.iter().enumerate().map(|(i, step)| ((i / each + step) % count) as u32).collect()
}

fn letters(count: usize) -> Vec<u8> {
    random(count, |random| b"ACGT"[random.usize(..4)])
}

#[rustfmt::skip]
const FIRST: [Case; 10] = [
    ("blur", || (Output, vec![input(floats(WIDTH * HEIGHT)), picture::<f32>(WIDTH, HEIGHT, F32)])),
    ("heat", || (Output, vec![input(floats(360usize.pow(3))), value(360usize), value(0.1f32), output::<f32>(360usize.pow(3), F32)])),
    ("bitonic", || (Output, vec![input(words(MANY)), output::<u32>(MANY, Exact)])),
    ("springs", || (Output, vec![input(floats(3 * SOME)), input(neighbours(SOME, 12)), value(12usize), output::<[f32; 3]>(SOME, F32)])),
    ("resize", || (Output, vec![input(floats(5000 * 3000)), value(5000usize), value(3000usize), picture::<f32>(WIDTH, HEIGHT, F32)])),
    ("leaky_residual", || (Output, vec![input(floats(MANY)), input(floats(MANY)), value(0.01f32), output::<f32>(MANY, F32)])),
    ("divisors", || (Output, vec![input(words(SOME)), value(100u32), output::<u32>(SOME, Exact)])),
    ("layer_scale", || (Output, vec![input(halves(3000 * 16384)), sized(halves(3000)), input(floats(16384)), output::<f16>(3000 * 16384, F16)])),
    ("moving_average", || (Output, vec![input(floats(MANY + 20)), value(20usize), output::<f32>(MANY, F32)])),
    ("count_matches", || (Threads(2 * MANY), vec![sized(letters(2 * MANY)), sized(letters(8)), output::<u32>(1, Exact)])),
];
