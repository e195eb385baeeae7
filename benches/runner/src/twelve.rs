//! The twelve kernels' sizes, launches and right answers.

use crate::{
    case::{Argument, Argument::*, Case, Launch, picture, slice},
    data::{expect_equal, expect_near, expect_product, floats, random},
    gpu::{Buffer, attribute},
};
use anyhow::Result;
use cuda_std::bytemuck::cast_slice;
use rayon::prelude::*;
use sha2::{Digest, Sha256};
use warpkiln::cust::device::DeviceAttribute::MultiprocessorCount;

type Prepare = fn() -> Result<Case>;

pub const ALL: [(&str, Prepare); 12] = [
    ("saxpy", saxpy),
    ("reduction", reduction),
    ("scan", scan),
    ("histogram", histogram),
    ("transpose", transpose),
    ("stencil", stencil),
    ("naive SGEMM", || sgemm("naive_sgemm", [16, 16])),
    ("tiled SGEMM", || sgemm("tiled_sgemm", [32, 32])),
    ("n-body", nbody),
    ("softmax", softmax),
    ("CSR SpMV", spmv),
    ("SHA-256", sha256),
];

/// 256 MiB of 32-bit values, as a row or as a square.
const COUNT: usize = 1 << 26;
const SIDE: usize = 1 << 13;

fn launch(kernel: &'static str, blocks: usize, arguments: &[Vec<Argument>]) -> Launch {
    Launch { kernel, grid: [blocks, 1], block: [256, 1], arguments: arguments.concat() }
}

fn case(
    launch: Launch,
    buffers: Vec<Buffer>,
    result: Buffer,
    check: impl Fn(&Buffer) -> Result<()> + 'static,
) -> Case {
    Case { launches: vec![launch], buffers, result, check: Box::new(check), result_crossings: None }
}

/// As many blocks of 256 as the GPU runs at once.
fn full_grid() -> Result<usize> {
    Ok(8 * attribute(MultiprocessorCount)? as usize)
}

fn saxpy() -> Result<Case> {
    let (a, x, y) = (1.5f32, floats(COUNT), floats(COUNT));
    let (input, result) = (Buffer::new(&x)?, Buffer::new(&y)?);
    let arguments = [
        vec![Both(a.to_bits().into())],
        slice(&input, 16),
        slice(&result, 16),
        vec![Twin(COUNT / 4)],
    ];
    let check = move |found: &Buffer| {
        expect_near(&found.download()?, |i| (f64::from(a * x[i] + y[i]), 1e-6))
    };
    Ok(Case {
        result_crossings: Some(2),
        ..case(launch("saxpy", COUNT / 1024, &arguments), vec![input], result, check)
    })
}

fn reduction() -> Result<Case> {
    let values = floats(2 * COUNT);
    let (input, result) = (Buffer::new(&values)?, Buffer::new(&[0f32])?);
    let arguments = [slice(&input, 16), vec![Both(result.address()), Twin(values.len() / 4)]];
    let total: f64 = values.par_iter().map(|&value| f64::from(value)).sum();
    let check = move |found: &Buffer| expect_near(&found.download()?, |_| (total, 0.1));
    Ok(Case {
        result_crossings: Some(1),
        ..case(launch("reduction", full_grid()?, &arguments), vec![input], result, check)
    })
}

fn scan() -> Result<Case> {
    let (mut values, blocks) = (random(COUNT, |random| random.u32(..32)), COUNT / 1024);
    let (input, result) = (Buffer::new(&values)?, Buffer::poisoned(4 * COUNT)?);
    let (totals, offsets) = (Buffer::poisoned(4 * blocks)?, Buffer::poisoned(4 * blocks)?);
    let middle =
        launch("scan_offsets", 1, &[slice(&totals, 4), slice(&offsets, 4), vec![Twin(blocks)]]);
    let launches = vec![
        launch("scan_totals", blocks, &[slice(&input, 16), slice(&totals, 4)]),
        Launch { block: [1024, 1], ..middle },
        launch("scan", blocks, &[slice(&input, 16), slice(&offsets, 4), slice(&result, 16)]),
    ];
    (1..COUNT).for_each(|i| values[i] += values[i - 1]);
    let check = Box::new(move |found: &Buffer| expect_equal(&found.download()?, &values));
    Ok(Case {
        launches,
        buffers: vec![input, totals, offsets],
        result,
        check,
        result_crossings: None,
    })
}

fn histogram() -> Result<Case> {
    let (words, mut counts) = (random(COUNT, |random| random.u32(..)), [0u32; 256]);
    let (input, result) = (Buffer::new(&words)?, Buffer::new(&counts)?);
    let arguments = [slice(&input, 4), slice(&result, 4), vec![Twin(COUNT)]];
    cast_slice::<_, u8>(&words).iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    let check = move |found: &Buffer| expect_equal(&found.download()?, &counts);
    Ok(case(launch("histogram", full_grid()?, &arguments), vec![input], result, check))
}

/// For a kernel that makes one picture from another, with a thread for every element of `lanes` floats.
fn of_picture(
    kernel: &'static str,
    values: &[f32],
    lanes: usize,
    block: [u32; 2],
) -> Result<(Launch, Vec<Buffer>, Buffer)> {
    let (input, result, width) = (Buffer::new(values)?, Buffer::poisoned(4 * COUNT)?, SIDE / lanes);
    let arguments =
        [slice(&input, 4 * lanes), picture(&result, width, SIDE), vec![Twin(width), Twin(SIDE)]]
            .concat();
    let grid = [width / block[0] as usize, SIDE / block[1] as usize];
    Ok((Launch { kernel, grid, block, arguments }, vec![input], result))
}

fn transpose() -> Result<Case> {
    let values = floats(COUNT);
    let (launch, buffers, result) = of_picture("transpose", &values, 4, [8, 32])?;
    let expected = move |i: usize| (f64::from(values[i % SIDE * SIDE + i / SIDE]), 0.0);
    Ok(case(launch, buffers, result, move |found| expect_near(&found.download()?, &expected)))
}

fn stencil() -> Result<Case> {
    let values = floats(COUNT);
    let (launch, buffers, result) = of_picture("stencil", &values, 1, [32, 8])?;
    // The edge keeps what it had.
    result.copy_from(&buffers[0])?;
    let expected =
        move |i: usize| match [i % SIDE, i / SIDE].iter().all(|at| (1..SIDE - 1).contains(at)) {
            true => (
                0.2 * [i, i - 1, i + 1, i - SIDE, i + SIDE]
                    .map(|i| f64::from(values[i]))
                    .iter()
                    .sum::<f64>(),
                1e-6,
            ),
            false => (f64::from(values[i]), 0.0),
        };
    Ok(case(launch, buffers, result, move |found| expect_near(&found.download()?, &expected)))
}

fn softmax() -> Result<Case> {
    let values = random(COUNT, |random| 8.0 * random.f32());
    let (launch, buffers, result) = of_picture("softmax", &values, 1, [256, 1])?;
    let sums: Vec<f64> =
        values.par_chunks(SIDE).map(|row| row.iter().map(|&x| f64::from(x).exp()).sum()).collect();
    let expected = move |i: usize| {
        let right = f64::from(values[i]).exp() / sums[i / SIDE];
        (right, 1e-5 * right)
    };
    Ok(case(Launch { grid: [1, SIDE], ..launch }, buffers, result, move |found| {
        expect_near(&found.download()?, &expected)
    }))
}

fn sgemm(kernel: &'static str, block: [u32; 2]) -> Result<Case> {
    const N: usize = 4096;
    let (a, b) = (floats(N * N), floats(N * N));
    let (left, right, result) = (Buffer::new(&a)?, Buffer::new(&b)?, Buffer::poisoned(4 * N * N)?);
    let arguments =
        [slice(&left, 4), slice(&right, 4), picture(&result, N, N), vec![Twin(N)]].concat();
    let check = move |found: &Buffer| {
        let c: Vec<f32> = found.download()?;
        expect_product(N, [&|i, j| a[i * N + j], &|i, j| b[i * N + j], &|i, j| c[i * N + j]], 1e-4)
    };
    let launch = Launch { kernel, grid: block.map(|side| N / side as usize), block, arguments };
    Ok(case(launch, vec![left, right], result, check))
}

fn nbody() -> Result<Case> {
    const N: usize = 1 << 17;
    let bodies = random(N, |random| [(); 4].map(|()| random.f32()));
    let (input, result) = (Buffer::new(&bodies)?, Buffer::poisoned(16 * N)?);
    let arguments = [slice(&input, 16), slice(&result, 16), vec![Twin(N)]];
    let expected: Vec<_> =
        bodies.par_chunks(8).flat_map_iter(|eight| pulls(eight, &bodies)).collect();
    let check = move |found: &Buffer| {
        expect_near(&found.download()?, |i| (expected[i].into(), 1e-4 * N as f64))
    };
    Ok(case(launch("nbody", N / 256, &arguments), vec![input], result, check))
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
fn spmv() -> Result<Case> {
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
    let buffers = vec![
        Buffer::new(&starts)?,
        Buffer::new(&columns)?,
        Buffer::new(&values)?,
        Buffer::new(&x)?,
    ];
    let result = Buffer::poisoned(4 * ROWS)?;
    let mut arguments: Vec<_> =
        buffers.iter().chain([&result]).map(|buffer| slice(buffer, 4)).collect();
    arguments.push(vec![Twin(ROWS)]);
    let expected = move |row| {
        (entries(&starts, row).map(|k| f64::from(values[k] * x[columns[k] as usize])).sum(), 1e-5)
    };
    Ok(case(launch("spmv", ROWS / 256, &arguments), buffers, result, move |found| {
        expect_near(&found.download()?, &expected)
    }))
}

/// Messages of 247 bytes, which their padding brings to four blocks.
fn sha256() -> Result<Case> {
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
    let (input, result, count) =
        (Buffer::new(&padded)?, Buffer::poisoned(32 * digests.len())?, digests.len());
    let arguments =
        [slice(&input, 4), vec![Rust(WORDS)], slice(&result, 32), vec![Twin(WORDS), Twin(count)]];
    let check = move |found: &Buffer| expect_equal(&found.download()?, &digests);
    Ok(case(launch("sha256", count / 256, &arguments), vec![input], result, check))
}
