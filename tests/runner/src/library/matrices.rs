use super::{Check, Library, Named, collect, random, run};
use crate::gpu::expect_each;
use anyhow::Result;
use cuda_std::launcher::{Kernel, Signature};
use device_library::matrices::*;
use std::{array::from_fn, ops::Range};
use warpkiln::{Launch, Swizzle};

pub const TESTS: &[Named] = &[
    ("ldmatrix_and_stmatrix", moves),
    ("wgmma_swizzle_32", |library| swizzled(library, 16, Swizzle::Bytes32)),
    ("wgmma_swizzle_64", |library| swizzled(library, 32, Swizzle::Bytes64)),
    ("wgmma_swizzle_128", |library| swizzled(library, 64, Swizzle::Bytes128)),
];

/// Small enough that `f16` holds every sum exactly.
const SMALL: Range<i16> = -4..5;

type Product = fn(&[f32], &[f32], *mut f32);

pub fn products() -> Vec<(String, Check)> {
    fn test<K: Signature<Product>>(shape: [usize; 3], range: Range<i16>) -> (String, Check) {
        (<K as Kernel>::NAME.into(), Box::new(move |library| product::<K>(library, shape, &range)))
    }
    let mut tests = vec![
        test::<MmaM16n8k8F16Kernel>([16, 8, 8], SMALL),
        test::<MmaM16n8k16F16Kernel>([16, 8, 16], -300..300),
        test::<MmaM16n8k16F16InF16Kernel>([16, 8, 16], SMALL),
        test::<MmaM16n8k8Bf16Kernel>([16, 8, 8], SMALL),
        test::<MmaM16n8k16Bf16Kernel>([16, 8, 16], -200..200),
        test::<MmaM16n8k8Tf32Kernel>([16, 8, 8], -900..900),
        test::<MmaM16n8k32I8Kernel>([16, 8, 32], -128..128),
        test::<MmaM16n8k32U8Kernel>([16, 8, 32], 0..256),
        test::<MmaM8n8k4F64Kernel>([8, 8, 4], -900..900),
    ];
    macro_rules! of_groups {
        ($($n:literal)*) => {pastey::paste! {$(
            tests.extend([
                test::<[<WgmmaF16_ $n Kernel>]>([64, $n, 16], SMALL),
                test::<[<WgmmaBf16_ $n Kernel>]>([64, $n, 16], SMALL),
                test::<[<WgmmaF16InF16_ $n Kernel>]>([64, $n, 16], SMALL),
            ]);
        )*}};
    }
    of_groups!(8 16 24 32 40 48 56 64 72 80 88 96 104 112 120 128 136 144 152 160 168 176 184 192 200 208 216 224 232 240 248 256);
    tests
}

/// `a`, `b` and `c`, from one run of numbers.
fn operands([m, n, k]: [usize; 3], range: &Range<i16>) -> [Vec<f32>; 3] {
    let mut numbers = random(m * k + n * k + m * n, |random| f32::from(random.i16(range.clone())));
    [m * k, n * k, m * n].map(|count| numbers.drain(..count).collect())
}

fn element(a: &[f32], b: &[f32], [_, n, k]: [usize; 3], i: usize) -> f32 {
    (0..k).map(|step| a[i / n * k + step] * b[i % n * k + step]).sum()
}

fn product<K: Signature<Product>>(
    library: &Library,
    shape: [usize; 3],
    range: &Range<i16>,
) -> Result<()> {
    let [a, b, c] = operands(shape, range);
    let (left, right, mut sum) =
        (library.device.upload(&a)?, library.device.upload(&b)?, library.device.upload(&c)?);
    let (threads, times, of_c) = if shape[0] == 64 { (128, 3.0, 0.0) } else { (32, 1.0, 1.0) };
    run!(library, unsafe K, Launch::new(1, threads), (&left, &right, &mut sum))?;
    expect_each(sum.download()?, |i| times * element(&a, &b, shape, i) + of_c * c[i])
}

fn swizzled(library: &Library, k: usize, swizzle: Swizzle) -> Result<()> {
    let shape = [64, 32, k];
    let [a, b, c] = operands(shape, &SMALL);
    let halves = |matrix: &[f32]| {
        library
            .device
            .upload(&matrix.iter().copied().map(cuda_std::f16::from_f32).collect::<Vec<_>>())
    };
    let (left, right, mut sum) = (halves(&a)?, halves(&b)?, library.device.upload(&c)?);
    let left_map = left.tensor_map([k, 64], [k as u32, 64], swizzle)?;
    let right_map = right.tensor_map([k, 32], [k as u32, 32], swizzle)?;
    run!(library, unsafe SwizzledProductKernel, Launch::new(1, 128), (left_map, right_map, k as u32, &mut sum))?;
    expect_each(sum.download()?, |i| element(&a, &b, shape, i))
}

fn moves(library: &Library) -> Result<()> {
    expect_each(collect!(library, unsafe MatrixMovesKernel, 1, 32, ()), |lane| {
        let (g, t) = (lane as u16 / 4, lane as u16 % 4);
        let registers = |within: &dyn Fn(u16) -> u16| {
            [0, 0, 1, 0, 1, 2, 3]
                .map(|matrix| from_fn::<_, 2, _>(|half| 64 * matrix + within(2 * t + half as u16)))
        };
        let plain = registers(&|column| 8 * g + column);
        [plain, registers(&|row| 8 * row + g), plain]
    })
}
