//! The everyday kernels' arguments.

use super::{Case, Numbers::*, Shape::*, input, output, picture, sized, updated, value};
use crate::data::{floats, random};
use cuda_std::{bf16, f16};

pub const BATCHES: &[[Case; 10]] = &[FIRST, SECOND, THIRD, FOURTH, FIFTH, SIXTH, SEVENTH];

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

fn sorted_neighbours(count: usize, each: usize) -> Vec<u32> {
    let mut targets = neighbours(count, each);
    targets.chunks_mut(each).for_each(<[u32]>::sort_unstable);
    targets
}

fn letters(count: usize) -> Vec<u8> {
    random(count, |random| b"ACGT"[random.usize(..4)])
}

fn between(low: f32, high: f32, count: usize) -> Vec<f32> {
    random(count, |random| low + (high - low) * random.f32())
}

fn bytes(below: u16, count: usize) -> Vec<u8> {
    random(count, |random| random.u16(..below) as u8)
}

fn doubles(count: usize) -> Vec<f64> {
    random(count, |random| random.f64())
}

fn sorted(count: usize) -> Vec<u32> {
    let mut words = words(count);
    words.sort_unstable();
    words
}

/// Each a centre and a radius, in whole numbers, so that fusing cannot change which of them touch.
fn discs(count: usize) -> Vec<[f32; 3]> {
    random(count, |random| [1000, 1000, 100].map(|below| f32::from(random.u16(..below))))
}

/// Where each of `count` rows starts, and the last one ends. They have `mean` entries, give or take a half.
fn starts(count: usize, mean: usize) -> Vec<u32> {
    let shifts = random(count + 1, |random| random.usize(..=mean / 2));
    shifts
        .iter()
        .enumerate()
        .map(|(row, shift)| (row * mean).saturating_sub(*shift) as u32)
        .collect()
}

/// Column by column, with a tenth of the places empty.
fn ell_columns(rows: usize, per_row: usize) -> Vec<i32> {
    let steps = random(rows * per_row, |random| random.usize(..2000));
    steps
        .iter()
        .enumerate()
        .map(|(i, step)| if *step < 200 { -1 } else { ((i + step) % rows) as i32 })
        .collect()
}

/// Each node's parent is itself or a little before it, so that a root is about five steps away.
fn forest(count: usize) -> Vec<u32> {
    let steps = random(count, |random| if random.u8(..5) == 0 { 0 } else { random.usize(1..500) });
    steps.iter().enumerate().map(|(node, step)| node.saturating_sub(*step) as u32).collect()
}

/// Numbers of one to nine digits, each padded with spaces to twelve bytes.
fn fields(count: usize) -> Vec<[u8; 12]> {
    random(count, |random| {
        let digits = random.usize(1..10);
        std::array::from_fn(|place| if place < digits { random.u8(b'0'..=b'9') } else { b' ' })
    })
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

#[rustfmt::skip]
const SECOND: [Case; 10] = [
    ("grey", || (Output, vec![input(bytes(256, 6 * MANY)), output::<u8>(2 * MANY, Exact)])),
    ("life", || (Output, vec![input(bytes(2, 2 * WIDTH * HEIGHT)), picture::<u8>(WIDTH, 2 * HEIGHT, Exact)])),
    ("page_rank", || (Output, vec![input(starts(SOME, 12)), input(neighbours(SOME, 12)), input(floats(SOME)), input(random(SOME, |random| random.u32(1..20))), output::<f32>(SOME, F32)])),
    ("advance", || (Output, vec![value([0.0f32, -9.8, 0.0, 0.01, 2.0, 0.9]), updated(random(2 * SOME, |random| [0; 6].map(|_| random.f32())), F32)])),
    ("black_scholes", || (Output, vec![input(between(5.0, 30.0, MANY)), input(between(1.0, 100.0, MANY)), input(between(0.25, 10.0, MANY)), value(0.02f32), value(0.3f32), output::<f32>(MANY, F32)])),
    ("nearest_centre", || (Output, vec![input(floats(6 * SOME)), sized(floats(6 * 32)), value(6usize), output::<u32>(SOME, Exact)])),
    ("max_pool", || (Output, vec![input(random(224 * 224 * 2048, |random| bf16::from_f32(random.f32()))), value(224usize), value(224usize), output::<bf16>(112 * 112 * 2048, Exact)])),
    ("lower_bound", || (Output, vec![sized(sorted(100_000)), input(words(MANY)), output::<u32>(MANY, Exact)])),
    ("count_kmers", || (Threads(MANY), vec![sized(letters(MANY)), output::<u32>(1 << 20, Exact)])),
    ("fir", || (Output, vec![input(doubles(MANY / 2)), sized(doubles(31)), output::<f64>(MANY / 2, F64)])),
];

#[rustfmt::skip]
const THIRD: [Case; 10] = [
    ("sobel", || (Output, vec![input(bytes(256, WIDTH * HEIGHT)), picture::<f32>(WIDTH, HEIGHT, F32)])),
    ("wave", || (Output, vec![input(floats(MANY)), value(0.25f32), updated(floats(MANY), F32)])),
    ("relax", || (Output, vec![input(starts(SOME, 8)), input(neighbours(SOME, 8)), input(random(8 * SOME, |random| random.u32(..100))), input(words(SOME)), output::<u32>(SOME, Exact)])),
    ("ell_product", || (Output, vec![input(ell_columns(SOME, 9)), input(floats(9 * SOME)), value(9), input(floats(SOME)), output::<f32>(SOME, F32)])),
    ("cell_of", || (Output, vec![input(random(MANY / 2, |random| [0; 3].map(|_| 2.0 * random.f32() - 1.0))), value(128u32), output::<u32>(MANY / 2, Exact)])),
    ("drawdown", || (Output, vec![input(between(1.0, 2.0, 250 << 19)), value(250usize), output::<f32>(1 << 19, F32)])),
    ("base64", || (Output, vec![input(bytes(256, 3 * MANY)), output::<[u8; 4]>(MANY, Exact)])),
    ("embed", || (Output, vec![input(random(1 << 16, |random| random.u32(..50_000))), input(floats(50_000 * 768)), value(768usize), output::<f32>(768 << 16, F32)])),
    ("bias_activate", || (Output, vec![input(floats(WIDTH)), value(1u32), picture::<f32>(WIDTH, HEIGHT, F32)])),
    ("count_peaks", || (Threads(1 << 18), vec![sized(floats(2 * MANY)), output::<u32>(1, Exact)])),
];

#[rustfmt::skip]
const FOURTH: [Case; 10] = [
    ("erode", || (Output, vec![input(bytes(256, 2 * WIDTH * HEIGHT)), picture::<u8>(WIDTH, 2 * HEIGHT, Exact)])),
    ("upwind", || (Output, vec![input(floats(MANY)), input(floats(MANY)), value(0.1f32), output::<f32>(MANY, F32)])),
    ("lowest_label", || (Output, vec![input(starts(SOME, 10)), input(neighbours(SOME, 10)), input(words(SOME)), output::<u32>(SOME, Exact)])),
    ("band_product", || (Output, vec![input(floats(5 * 4 * SOME)), input(floats(4 * SOME)), output::<f32>(4 * SOME, F32)])),
    ("overlaps", || (Output, vec![input(discs(SOME)), sized(discs(64)), output::<u32>(SOME, Exact)])),
    ("bond_price", || (Output, vec![input(between(1.0, 8.0, MANY)), input(between(0.01, 0.1, MANY)), value(30u32), output::<f32>(MANY, F32)])),
    ("hash_records", || (Output, vec![input(bytes(256, 24 * 2 * SOME)), value(24usize), output::<u32>(2 * SOME, Exact)])),
    ("batch_norm", || (Output, vec![input(floats(56 * 56 * 64 * 192)), sized(floats(64)), input(between(0.5, 2.0, 64)), value(56 * 56usize), output::<f32>(56 * 56 * 64 * 192, F32)])),
    ("best_class", || (Output, vec![input(floats(10 * SOME)), value(10usize), output::<u32>(SOME, Exact)])),
    ("in_degrees", || (Threads(MANY), vec![sized(random(MANY, |random| [0; 2].map(|_| random.u32(..1 << 22)))), output::<u32>(SOME, Exact)])),
];

#[rustfmt::skip]
const FIFTH: [Case; 10] = [
    ("mipmap", || (Output, vec![input(random(2 * WIDTH * HEIGHT, |random| random.u32(..).to_le_bytes())), picture::<[u8; 4]>(WIDTH / 2, HEIGHT, Exact)])),
    ("jacobi", || (Output, vec![input(floats(WIDTH * HEIGHT)), input(floats(WIDTH * HEIGHT)), picture::<f32>(WIDTH, HEIGHT, F32)])),
    ("frontier", || (Output, vec![input(starts(SOME, 10)), input(neighbours(SOME, 10)), input(random(SOME, |random| random.i32(-6..4).max(-1))), value(3), output::<i32>(SOME, Exact)])),
    ("coo_product", || (Threads(8 * SOME), vec![input(Vec::from_iter((0..8 * SOME as u32).map(|entry| entry / 8))), input(neighbours(SOME, 8)), sized(floats(8 * SOME)), input(floats(SOME)), output::<f32>(SOME, F32)])),
    // On a lattice, so that fusing cannot change which are within the cutoff.
    ("lennard_jones", || (Output, vec![input(random(SOME, |random| [0; 3].map(|_| f32::from(random.u8(..4))))), input(neighbours(SOME, 16)), value(16usize), value(9.0f32), output::<f32>(SOME, F32)])),
    ("knock_out", || (Output, vec![input(words(SOME)), value(100u32), value(85.0f32), output::<f32>(SOME, F32)])),
    ("yield_curve", || (Output, vec![sized(vec![0.25f32, 0.5, 1.0, 2.0, 3.0, 5.0, 7.0, 10.0, 20.0, 30.0]), input(between(0.01, 0.06, 10)), input(between(0.0, 32.0, MANY)), output::<f32>(MANY, F32)])),
    ("title_case", || (Output, vec![input(random(2 * MANY, |random| b"etaoinSHR  ,"[random.usize(..12)])), output::<u8>(2 * MANY, Exact)])),
    ("adam", || (Output, vec![input(floats(MANY / 2)), value(0.001f32), updated(random(MANY / 2, |random| [0; 3].map(|_| 0.5 + random.f32())), F32)])),
    ("depthwise", || (Output, vec![input(floats(2048 * (16000 + 6))), input(floats(2048 * 7)), value(16000usize), value(7usize), output::<f32>(2048 * 16000, F32)])),
];

#[rustfmt::skip]
const SIXTH: [Case; 10] = [
    ("rotate", || (Output, vec![input(floats(WIDTH * HEIGHT)), value(0.5f32), value(0.875f32), picture::<f32>(WIDTH, HEIGHT, F32)])),
    ("overlay", || (Output, vec![input(words(MANY)), updated(words(MANY), Exact)])),
    ("grey_scott", || (Output, vec![input(random(WIDTH * HEIGHT, |random| [random.f32(), random.f32()])), value(0.035f32), value(0.06f32), picture::<[f32; 2]>(WIDTH, HEIGHT, F32)])),
    ("component_size", || (Output, vec![input(forest(4 * SOME)), input(between(1.0, 900.0, 4 * SOME)), output::<f32>(4 * SOME, F32)])),
    ("diagonal", || (Output, vec![input(starts(SOME, 8)), input(random(8 * SOME, |random| random.u32(..12)).iter().enumerate().map(|(i, step)| (i as u32 / 8 + step).saturating_sub(6)).collect()), input(between(1.0, 2.0, 8 * SOME)), input(floats(SOME)), output::<f32>(SOME, F32)])),
    ("deposit", || (Threads(4 * SOME), vec![sized(Vec::from_iter(between(0.0, 1.0, 4 * SOME).iter().enumerate().map(|(i, shift)| (i / 4) as f32 + shift))), input(floats(4 * SOME)), output::<f32>(SOME + 2, F32)])),
    ("implied_rate", || (Output, vec![input(between(70.0, 110.0, 2 * SOME)), input(between(1.0, 8.0, 2 * SOME)), value(10u32), output::<f32>(2 * SOME, F32)])),
    ("parse_fields", || (Output, vec![input(fields(4 * SOME).into_flattened()), value(12usize), output::<u32>(4 * SOME, Exact)])),
    ("cross_entropy", || (Output, vec![input(floats(10 * SOME)), input(random(SOME, |random| random.u32(..10))), value(10usize), output::<f32>(SOME, F32)])),
    ("dequantise", || (Output, vec![input(bytes(256, MANY)), input(halves(2 * MANY / 64)), output::<f16>(2 * MANY, F16)])),
];

#[rustfmt::skip]
const SEVENTH: [Case; 10] = [
    ("tone_curve", || (Output, vec![input(bytes(256, 2 * MANY)), input(bytes(256, 256)), output::<u8>(2 * MANY, Exact)])),
    ("demosaic", || (Output, vec![input(floats(WIDTH * HEIGHT)), picture::<f32>(WIDTH, HEIGHT, F32)])),
    ("median_of_three", || (Output, vec![input(floats(MANY)), output::<f32>(MANY, F32)])),
    ("triangles", || (Output, vec![input(Vec::from_iter((0..=SOME as u32).map(|node| 8 * node))), input(sorted_neighbours(SOME, 8)), input(neighbours(SOME, 2).as_chunks::<2>().0.to_vec()), output::<u32>(SOME, Exact)])),
    ("row_norms", || (Output, vec![input(starts(SOME, 8)), input(floats(8 * SOME)), output::<f32>(SOME, F32)])),
    ("attract", || (Output, vec![input(floats(3 * SOME).as_chunks::<3>().0.to_vec()), sized(floats(4 * 12).as_chunks::<4>().0.to_vec()), value(0.01f32), output::<[f32; 3]>(SOME, F32)])),
    ("volatility", || (Output, vec![input(between(90.0, 110.0, 2 * SOME + 20)), value(20usize), output::<f32>(2 * SOME, F32)])),
    ("mismatches", || (Output, vec![input(letters(36 * SOME)), sized(letters(36)), output::<u32>(SOME, Exact)])),
    ("dense", || (Output, vec![input(floats(48 * 65536)), input(floats(48 * 128)), input(floats(128)), value(48usize), picture::<f32>(128, 65536, F32)])),
    ("to_planes", || (Output, vec![input(bytes(256, 3 * 2 * SOME)), input(between(100.0, 130.0, 3)), input(between(0.01, 0.02, 3)), output::<f32>(3 * 2 * SOME, F32)])),
];
