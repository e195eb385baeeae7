//! The twelve kernels' sizes, launches and right answers.

use crate::{
    case::{Argument, Argument::*, Rivals, Sides, picture, slice},
    data::{expect_equal, expect_near, expect_product, floats, random},
    gpu::bytes,
    report::KernelRow,
};
use anyhow::Result;
use bench_kernels::{collective::*, dense::*, sha256::Sha256Kernel, streaming::*};
use cuda_std::{
    DeviceData, Output2d,
    bytemuck::{Pod, cast_slice},
    glam::{UVec4, Vec4},
    launcher::{SafeKernel, Signature},
};
use rayon::prelude::*;
use sha2::{Digest, Sha256};
use warpkiln::Buffer;

type Measure = fn(&Sides) -> Result<KernelRow>;

pub const ALL: [(&str, Measure); 12] = [
    ("saxpy", saxpy),
    ("reduction", reduction),
    ("scan", scan),
    ("histogram", histogram),
    ("transpose", transpose),
    ("stencil", stencil),
    ("naive SGEMM", |sides| sgemm::<NaiveSgemmKernel>(sides, 16)),
    ("tiled SGEMM", |sides| sgemm::<TiledSgemmKernel>(sides, 32)),
    ("n-body", nbody),
    ("softmax", softmax),
    ("CSR SpMV", spmv),
    ("SHA-256", sha256),
];

/// 256 MiB of 32-bit values, as a row or as a square.
const COUNT: usize = 1 << 26;
const SIDE: usize = 1 << 13;

fn in_blocks(kernel: &'static str, blocks: usize, arguments: &[Vec<Argument>]) -> Rivals {
    Rivals { kernel, grid: (blocks as u32, 1), block: (256, 1), arguments: arguments.concat() }
}

/// As many blocks of 256 as the GPU runs at once.
fn full_grid(sides: &Sides) -> Result<usize> {
    Ok(8 * sides.gpu.multiprocessors()? as usize)
}

/// For a kernel that is to be compared with a copy.
fn moving(bytes: usize, row: KernelRow) -> KernelRow {
    KernelRow { bytes_per_second: Some(1e3 * bytes as f64 / row.warpkiln_ms), ..row }
}

fn saxpy(sides: &Sides) -> Result<KernelRow> {
    let (kernel, a, x, y) =
        (sides.warpkiln.kernel::<SaxpyKernel>()?, 1.5f32, floats(COUNT), floats(COUNT));
    let (input, result) = (sides.gpu.upload_as::<Vec4>(&x)?, sides.gpu.upload_as(&y)?);
    let arguments =
        [vec![Both(a.to_bits().into())], slice(&input), slice(&result), vec![Twin(COUNT / 4)]];
    let rivals = in_blocks("saxpy", COUNT / 1024, &arguments);
    let check = |found: &[f32]| expect_near(found, |i| (f64::from(a * x[i] + y[i]), 1e-6));
    let row = sides.measure(
        result,
        |y| kernel.launch(rivals.shape(), (a, &input, y)),
        &[&rivals],
        check,
    )?;
    Ok(moving(3 * bytes(&input), row))
}

fn reduction(sides: &Sides) -> Result<KernelRow> {
    let (kernel, values) = (sides.warpkiln.kernel::<ReductionKernel>()?, floats(2 * COUNT));
    let (input, result) =
        (sides.gpu.upload_as::<Vec4>(&values)?, sides.gpu.device.upload(&[0f32])?);
    let rivals = in_blocks(
        "reduction",
        full_grid(sides)?,
        &[slice(&input), vec![Both(result.address()), Twin(input.len())]],
    );
    let total: f64 = values.par_iter().map(|&value| f64::from(value)).sum();
    let check = |found: &[f32]| expect_near(found, |_| (total, 0.1));
    let row = sides.measure(
        result,
        |sum| kernel.launch(rivals.shape(), (&input, sum)),
        &[&rivals],
        check,
    )?;
    Ok(moving(bytes(&input), row))
}

fn scan(sides: &Sides) -> Result<KernelRow> {
    let (Sides { gpu, warpkiln, .. }, blocks) = (sides, COUNT / 1024);
    let kernels = (
        warpkiln.kernel::<ScanTotalsKernel>()?,
        warpkiln.kernel::<ScanOffsetsKernel>()?,
        warpkiln.kernel::<ScanKernel>()?,
    );
    let mut values = random(COUNT, |random| random.u32(..32));
    let (input, result) = (gpu.upload_as::<UVec4>(&values)?, gpu.poisoned(COUNT / 4)?);
    // Each side has its own, so that none can pass on another's work.
    let scratch = || anyhow::Ok((gpu.poisoned::<u32>(blocks)?, gpu.poisoned::<u32>(blocks)?));
    let ((totals, offsets), own) = (scratch()?, std::cell::RefCell::new(scratch()?));
    let first = in_blocks("scan_totals", blocks, &[slice(&input), slice(&totals)]);
    let middle = Rivals {
        block: (1024, 1),
        ..in_blocks("scan_offsets", 1, &[slice(&totals), slice(&offsets), vec![Twin(blocks)]])
    };
    let last = in_blocks("scan", blocks, &[slice(&input), slice(&offsets), slice(&result)]);
    let launch = |sums: &mut Buffer<UVec4>| {
        let (totals, offsets) = &mut *own.borrow_mut();
        kernels.0.launch(first.shape(), (&input, &mut *totals))?;
        kernels.1.launch(middle.shape(), (&*totals, &mut *offsets))?;
        kernels.2.launch(last.shape(), (&input, &*offsets, sums))
    };
    (1..COUNT).for_each(|i| values[i] += values[i - 1]);
    sides.measure(result, launch, &[&first, &middle, &last], |found| expect_equal(found, &values))
}

fn histogram(sides: &Sides) -> Result<KernelRow> {
    let (kernel, device) = (sides.warpkiln.kernel::<HistogramKernel>()?, &sides.gpu.device);
    let (words, mut counts) = (random(COUNT, |random| random.u32(..)), [0u32; 256]);
    let (input, result) = (device.upload(&words)?, device.upload(&counts)?);
    let rivals = in_blocks(
        "histogram",
        full_grid(sides)?,
        &[slice(&input), slice(&result), vec![Twin(COUNT)]],
    );
    cast_slice::<_, u8>(&words).iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    sides.measure(
        result,
        |bins| kernel.launch(rivals.shape(), (&input, bins)),
        &[&rivals],
        |found| expect_equal(found, &counts),
    )
}

/// For a kernel that makes one square of floats from another, in elements of the type `T`.
fn of_picture<K, T>(
    sides: &Sides,
    (values, result): (&[f32], Buffer<T>),
    (grid, block): ((usize, usize), (u32, u32)),
    expected: impl Fn(usize) -> (f64, f64) + Sync,
) -> Result<KernelRow>
where
    K: Signature<fn(&[T], Output2d<T>)> + SafeKernel,
    T: DeviceData + Pod,
{
    let (kernel, input, width) =
        (sides.warpkiln.kernel::<K>()?, sides.gpu.upload_as::<T>(values)?, result.len() / SIDE);
    let arguments =
        [slice(&input), picture(&result, width), vec![Twin(width), Twin(SIDE)]].concat();
    let rivals = Rivals { kernel: K::NAME, grid: (grid.0 as u32, grid.1 as u32), block, arguments };
    let launch = |out: &mut Buffer<T>| kernel.launch(rivals.shape(), (&input, out.rows(width)));
    sides.measure(result, launch, &[&rivals], |found| expect_near(found, &expected))
}

fn transpose(sides: &Sides) -> Result<KernelRow> {
    let (values, result) = (floats(COUNT), sides.gpu.poisoned(COUNT / 4)?);
    let expected = |i: usize| (f64::from(values[i % SIDE * SIDE + i / SIDE]), 0.0);
    of_picture::<TransposeKernel, Vec4>(
        sides,
        (&values, result),
        ((SIDE / 32, SIDE / 32), (8, 32)),
        expected,
    )
}

fn stencil(sides: &Sides) -> Result<KernelRow> {
    let values = floats(COUNT);
    // The edge keeps what it had.
    let result = sides.gpu.device.upload(&values)?;
    let expected = |i: usize| match [i % SIDE, i / SIDE].iter().all(|at| (1..SIDE - 1).contains(at))
    {
        true => (
            0.2 * [i, i - 1, i + 1, i - SIDE, i + SIDE]
                .map(|i| f64::from(values[i]))
                .iter()
                .sum::<f64>(),
            1e-6,
        ),
        false => (f64::from(values[i]), 0.0),
    };
    of_picture::<StencilKernel, f32>(
        sides,
        (&values, result),
        ((SIDE / 32, SIDE / 8), (32, 8)),
        expected,
    )
}

fn softmax(sides: &Sides) -> Result<KernelRow> {
    let (values, result) = (random(COUNT, |random| 8.0 * random.f32()), sides.gpu.poisoned(COUNT)?);
    let sums: Vec<f64> =
        values.par_chunks(SIDE).map(|row| row.iter().map(|&x| f64::from(x).exp()).sum()).collect();
    let expected = |i: usize| {
        let right = f64::from(values[i]).exp() / sums[i / SIDE];
        (right, 1e-5 * right)
    };
    let input = sides.gpu.device.upload(&values)?;
    let arguments = [slice(&input), slice(&result), vec![Twin(SIDE)]];
    let rivals = Rivals { grid: (1, SIDE as u32), ..in_blocks("softmax", 1, &arguments) };
    let launch =
        |out: &mut Buffer<f32>| sides.warpkiln.softmax(input.shaped([SIDE; 2]), out.rows(SIDE));
    sides.measure(result, launch, &[&rivals], |found| expect_near(found, expected))
}

fn sgemm<K>(sides: &Sides, side: u32) -> Result<KernelRow>
where
    K: Signature<fn(&[f32], &[f32], Output2d<f32>)> + SafeKernel,
{
    const N: usize = 4096;
    let (kernel, gpu, a, b) =
        (sides.warpkiln.kernel::<K>()?, sides.gpu, floats(N * N), floats(N * N));
    let (left, right, result) =
        (gpu.device.upload(&a)?, gpu.device.upload(&b)?, gpu.poisoned(N * N)?);
    let arguments = [slice(&left), slice(&right), picture(&result, N), vec![Twin(N)]].concat();
    let rivals = Rivals {
        kernel: K::NAME,
        grid: (N as u32 / side, N as u32 / side),
        block: (side, side),
        arguments,
    };
    let check = |c: &[f32]| {
        expect_product(N, [&|i, j| a[i * N + j], &|i, j| b[i * N + j], &|i, j| c[i * N + j]], 1e-4)
    };
    sides.measure(
        result,
        |c| kernel.launch(rivals.shape(), (&left, &right, c.rows(N))),
        &[&rivals],
        check,
    )
}

fn nbody(sides: &Sides) -> Result<KernelRow> {
    const N: usize = 1 << 17;
    let (kernel, bodies) = (
        sides.warpkiln.kernel::<NbodyKernel>()?,
        random(N, |random| [(); 4].map(|()| random.f32())),
    );
    let (input, result) = (sides.gpu.upload_as::<Vec4>(&bodies)?, sides.gpu.poisoned(N)?);
    let rivals = in_blocks("nbody", N / 256, &[slice(&input), slice(&result), vec![Twin(N)]]);
    let expected: Vec<_> =
        bodies.par_chunks(8).flat_map_iter(|eight| pulls(eight, &bodies)).collect();
    let check = |found: &[f32]| expect_near(found, |i| (expected[i].into(), 1e-4 * N as f64));
    sides.measure(result, |out| kernel.launch(rivals.shape(), (&input, out)), &[&rivals], check)
}

/// The accelerations of eight bodies at once, which the host's compiler can vectorise.
fn pulls(eight: &[[f32; 4]], bodies: &[[f32; 4]]) -> impl Iterator<Item = f32> + use<> {
    let own: [[f32; 8]; 3] = std::array::from_fn(|axis| std::array::from_fn(|i| eight[i][axis]));
    let mut sums = [[0.0; 8]; 4];
    for other in bodies {
        for i in 0..8 {
            let [x, y, z] = [other[0] - own[0][i], other[1] - own[1][i], other[2] - own[2][i]];
            let square = x * x + y * y + z * z + 0.01;
            let pull = other[3] / (square * square.sqrt());
            sums[0][i] += x * pull;
            sums[1][i] += y * pull;
            sums[2][i] += z * pull;
        }
    }
    (0..32).map(move |i| sums[i % 4][i / 4])
}

/// Rows of 1 to 31 entries, which lie within a band.
fn spmv(sides: &Sides) -> Result<KernelRow> {
    const ROWS: usize = 1 << 21;
    const BAND: usize = 1 << 14;
    let mut starts = random(ROWS + 1, |random| random.u32(1..32));
    starts[0] = 0;
    (1..=ROWS).for_each(|row| starts[row] += starts[row - 1]);
    let mut columns = random(starts[ROWS] as usize, |random| random.u32(..BAND as u32));
    let entries = |starts: &[u32], row: usize| starts[row] as usize..starts[row + 1] as usize;
    for row in 0..ROWS {
        let own = &mut columns[entries(&starts, row)];
        own.iter_mut().for_each(|column| *column += row.min(ROWS - BAND) as u32);
        own.sort_unstable();
    }
    let (values, x) = (floats(columns.len()), floats(ROWS));
    let (kernel, device, result) =
        (sides.warpkiln.kernel::<SpmvKernel>()?, &sides.gpu.device, sides.gpu.poisoned(ROWS)?);
    let (a, b, c, d) = (
        device.upload(&starts)?,
        device.upload(&columns)?,
        device.upload(&values)?,
        device.upload(&x)?,
    );
    let rivals = in_blocks(
        "spmv",
        ROWS / 256,
        &[slice(&a), slice(&b), slice(&c), slice(&d), slice(&result), vec![Twin(ROWS)]],
    );
    let expected = |row| {
        (entries(&starts, row).map(|k| f64::from(values[k] * x[columns[k] as usize])).sum(), 1e-5)
    };
    sides.measure(
        result,
        |y| kernel.launch(rivals.shape(), (&a, &b, &c, &d, y)),
        &[&rivals],
        |found| expect_near(found, expected),
    )
}

/// Messages of 247 bytes, which their padding brings to four blocks.
fn sha256(sides: &Sides) -> Result<KernelRow> {
    const WORDS: usize = 64;
    const BYTES: usize = 4 * WORDS - 9;
    let mut padded = random(4 * COUNT, |random| random.u8(..));
    let pad_and_hash = |message: &mut [u8]| {
        message[BYTES] = 0x80;
        message[BYTES + 1..].copy_from_slice(&(8 * BYTES as u64).to_be_bytes());
        let digest: [u8; 32] = Sha256::digest(&message[..BYTES]).into();
        std::array::from_fn(|i| u32::from_be_bytes(digest.as_chunks().0[i]))
    };
    let digests: Vec<[u32; 8]> = padded.par_chunks_mut(4 * WORDS).map(pad_and_hash).collect();
    let (kernel, count) = (sides.warpkiln.kernel::<Sha256Kernel>()?, digests.len());
    let (input, result) = (sides.gpu.upload_as::<u32>(&padded)?, sides.gpu.poisoned(count)?);
    let rivals = in_blocks(
        "sha256",
        count / 256,
        &[slice(&input), vec![Stock(WORDS)], slice(&result), vec![Twin(WORDS), Twin(count)]],
    );
    sides.measure(
        result,
        |out| kernel.launch(rivals.shape(), (&input, WORDS, out)),
        &[&rivals],
        |found| expect_equal(found, &digests),
    )
}
