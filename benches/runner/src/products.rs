//! The tuned matrix products, against cuBLAS.

use crate::{
    cublas::Cublas,
    data::{expect_product, floats, random},
    gpu::{Buffer, Gpu, ROUNDS, Work, attribute},
    report::ProductRow,
};
use anyhow::{Context, Result};
use bench_tuned::{bf16_gemm, sgemm};
use cuda_std::bf16;
use warpkiln::{
    Swizzle, TensorMap,
    cust::{device::DeviceAttribute::MultiprocessorCount, launch, memory::DevicePointer},
};

type Measure = fn(&'static str, &Gpu, usize) -> Result<ProductRow>;

pub const ALL: [(&str, Measure, usize); 3] = [
    ("tuned SGEMM 4096", in_f32, 4096),
    ("bf16 GEMM 4096", in_bf16, 4096),
    ("bf16 GEMM 8192", in_bf16, 8192),
];

fn in_f32(name: &'static str, gpu: &Gpu, n: usize) -> Result<ProductRow> {
    let (a, b, module, cublas) =
        (floats(n * n), floats(n * n), gpu.load("tuned")?, Cublas::new(gpu)?);
    let [left, right, result] = &[Buffer::new(&a)?, Buffer::new(&b)?, Buffer::poisoned(4 * n * n)?];
    let (function, grid) =
        (module.get_function("tuned_sgemm")?, [n / sgemm::TILE.1, n / sgemm::TILE.0]);
    let arguments = [left.address(), right.address(), result.address(), n as u64];
    // SAFETY: the sizes and the launch are as the kernel asks.
    let rust = || unsafe { gpu.launch(&function, grid, [sgemm::THREADS as u32, 1], &arguments) };
    let check = || {
        let c: Vec<f32> = result.download()?;
        expect_product(n, [&|i, j| a[i * n + j], &|i, j| b[i * n + j], &|i, j| c[i * n + j]], 1e-4)
    };
    compare(name, gpu, n, [&rust, &|| cublas.sgemm(n, [left, right, result])], result, &check)
}

fn in_bf16(name: &'static str, gpu: &Gpu, n: usize) -> Result<ProductRow> {
    let [a, b] = [(); 2].map(|()| random(n * n, |random| bf16::from_f32(2.0 * random.f32() - 1.0)));
    let (module, cublas) = (gpu.load("tuned")?, Cublas::new(gpu)?);
    let [left, right, result] = &[Buffer::new(&a)?, Buffer::new(&b)?, Buffer::poisoned(2 * n * n)?];
    let map = |matrix: &Buffer, tile| {
        TensorMap::new(
            DevicePointer::<u16>::from_raw(matrix.address()),
            [n, n],
            tile,
            Swizzle::Bytes128,
        )
    };
    let maps = [
        map(left, bf16_gemm::LOADED)?,
        map(right, bf16_gemm::LOADED)?,
        map(result, bf16_gemm::STORED)?,
    ];
    let (function, stream) = (module.get_function("bf16_gemm")?, &gpu.stream);
    warpkiln::allow_dynamic_shared(&function, bf16_gemm::SHARED_BYTES)?;
    let blocks = attribute(MultiprocessorCount)? / bf16_gemm::CLUSTER * bf16_gemm::CLUSTER;
    let rust = || {
        // SAFETY: the maps and the launch are as the kernel asks.
        Ok(unsafe {
            launch!(function<<<blocks, bf16_gemm::THREADS, bf16_gemm::SHARED_BYTES, stream>>>(maps[0], maps[1], maps[2], n as u32))
        }?)
    };
    let check = || {
        let c: Vec<bf16> = result.download()?;
        let at = |matrix: &[bf16], i: usize, j: usize| matrix[i * n + j].to_f32();
        // A result is about √n / 3, and keeps eight bits.
        expect_product(
            n,
            [&|i, j| at(&a, i, j), &|i, j| at(&b, j, i), &|i, j| at(&c, i, j)],
            (n as f64).sqrt() / 3.0 / 512.0,
        )
    };
    compare(name, gpu, n, [&rust, &|| cublas.bf16_gemm(n, [left, right, result])], result, &check)
}

fn compare(
    name: &'static str,
    gpu: &Gpu,
    n: usize,
    sides: [Work; 2],
    result: &Buffer,
    check: Work,
) -> Result<ProductRow> {
    let poison = Buffer::poisoned(result.bytes())?;
    for (side, maker) in sides.iter().zip(["Warpkiln", "cuBLAS"]) {
        result.copy_from(&poison)?;
        side()?;
        gpu.stream.synchronize().context(maker)?;
        check().context(maker)?;
    }
    let times = gpu.time(&sides, 2 * ROUNDS + 1)?;
    let rate = |side: usize| 2e-9 * (n as f64).powi(3) / times[side];
    Ok(ProductRow { name, warpkiln_tflops: rate(0), cublas_tflops: rate(1) })
}
