use super::{collect, random};
use crate::{
    gpu::{Gpu, NamedCheck, download, expect_each, run, upload},
    tests::Kind,
};
use anyhow::Result;
use std::{array::from_fn, ops::Range};
use warpkiln::{Swizzle, TensorMap};

pub const TESTS: &[NamedCheck] = &[
    ("ldmatrix_and_stmatrix", moves),
    ("wgmma_swizzle_32", |gpu| swizzled(gpu, 16, Swizzle::Bytes32)),
    ("wgmma_swizzle_64", |gpu| swizzled(gpu, 32, Swizzle::Bytes64)),
    ("wgmma_swizzle_128", |gpu| swizzled(gpu, 64, Swizzle::Bytes128)),
];

/// Small enough that `f16` holds every sum exactly.
const SMALL: Range<i16> = -4..5;

pub fn products() -> Vec<(String, Kind)> {
    let of_warps = [
        ("m16n8k8_f16", [16, 8, 8], SMALL),
        ("m16n8k16_f16", [16, 8, 16], -300..300),
        ("m16n8k16_f16_in_f16", [16, 8, 16], SMALL),
        ("m16n8k8_bf16", [16, 8, 8], SMALL),
        ("m16n8k16_bf16", [16, 8, 16], -200..200),
        ("m16n8k8_tf32", [16, 8, 8], -900..900),
        ("m16n8k32_i8", [16, 8, 32], -128..128),
        ("m16n8k32_u8", [16, 8, 32], 0..256),
        ("m8n8k4_f64", [8, 8, 4], -900..900),
    ];
    let of_warps = of_warps.map(|(name, shape, range)| (format!("mma_{name}"), shape, range));
    let of_groups = (8..=256).step_by(8).flat_map(|n| {
        ["f16", "bf16", "f16_in_f16"].map(|kind| (format!("wgmma_{kind}_{n}"), [64, n, 16], SMALL))
    });
    let test = |(kernel, shape, range): (String, _, Range<_>)| {
        (kernel.clone(), Kind::Launch(Box::new(move |gpu| product(gpu, &kernel, shape, &range))))
    };
    of_warps.into_iter().chain(of_groups).map(test).collect()
}

/// `a`, `b` and `c`, from one run of numbers.
fn operands([m, n, k]: [usize; 3], range: &Range<i16>) -> [Vec<f32>; 3] {
    let mut numbers = random(m * k + n * k + m * n, |random| f32::from(random.i16(range.clone())));
    [m * k, n * k, m * n].map(|count| numbers.drain(..count).collect())
}

fn element(a: &[f32], b: &[f32], [_, n, k]: [usize; 3], i: usize) -> f32 {
    (0..k).map(|step| a[i / n * k + step] * b[i % n * k + step]).sum()
}

fn product(gpu: &Gpu, kernel: &str, shape: [usize; 3], range: &Range<i16>) -> Result<()> {
    let [a, b, c] = operands(shape, range);
    let (left, right, sum) = (upload(&a)?, upload(&b)?, upload(&c)?);
    let (threads, times, of_c) = if shape[0] == 64 { (128, 3.0, 0.0) } else { (32, 1.0, 1.0) };
    run!(
        gpu,
        kernel,
        1,
        threads,
        (left.as_device_ptr(), a.len(), right.as_device_ptr(), b.len(), sum.as_device_ptr())
    )?;
    expect_each(download(&sum)?, |i| times * element(&a, &b, shape, i) + of_c * c[i])
}

fn swizzled(gpu: &Gpu, k: usize, swizzle: Swizzle) -> Result<()> {
    let shape = [64, 32, k];
    let [a, b, c] = operands(shape, &SMALL);
    let halves = |matrix: &[f32]| {
        upload(&matrix.iter().copied().map(cuda_std::f16::from_f32).collect::<Vec<_>>())
    };
    let (left, right, sum) = (halves(&a)?, halves(&b)?, upload(&c)?);
    let left_map = TensorMap::new(left.as_device_ptr(), [k, 64], [k as u32, 64], swizzle)?;
    let right_map = TensorMap::new(right.as_device_ptr(), [k, 32], [k as u32, 32], swizzle)?;
    run!(gpu, "swizzled_product", 1, 128, (left_map, right_map, k as u32, sum.as_device_ptr()))?;
    expect_each(download(&sum)?, |i| element(&a, &b, shape, i))
}

fn moves(gpu: &Gpu) -> Result<()> {
    expect_each(collect!(gpu, "matrix_moves", 1, 32, ()), |lane| {
        let (g, t) = (lane as u16 / 4, lane as u16 % 4);
        let registers = |within: &dyn Fn(u16) -> u16| {
            [0, 0, 1, 0, 1, 2, 3]
                .map(|matrix| from_fn::<_, 2, _>(|half| 64 * matrix + within(2 * t + half as u16)))
        };
        let plain = registers(&|column| 8 * g + column);
        [plain, registers(&|row| 8 * row + g), plain]
    })
}
