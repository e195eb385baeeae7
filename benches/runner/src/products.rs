//! The tuned matrix products, against cuBLAS.

use crate::{
    case::check_each,
    cublas::Cublas,
    data::{expect_product, floats, random},
    gpu::{Gpu, ROUNDS, Work},
    report::ProductRow,
};
use anyhow::Result;
use bench_tuned::{
    bf16_gemm,
    safe_sgemm::SafeSgemmMethod,
    sgemm::{self, TunedSgemmMethod},
};
use cuda_std::{DeviceData, bf16, bytemuck::cast_slice, glam::Vec4};
use std::cell::RefCell;
use warpkiln::{Buffer, Launch, Swizzle};

type Measure = fn(&'static str, &Gpu, usize) -> Result<ProductRow>;

pub const ALL: [(&str, Measure, usize); 4] = [
    ("safe SGEMM 4096", safe, 4096),
    ("tuned SGEMM 4096", tuned, 4096),
    ("bf16 GEMM 4096", in_bf16, 4096),
    ("bf16 GEMM 8192", in_bf16, 8192),
];

fn safe(name: &'static str, gpu: &Gpu, n: usize) -> Result<ProductRow> {
    let (module, shape) = (gpu.load("tuned")?, [n, n / 4]);
    in_f32(name, gpu, n, &|a, b, c| {
        module.safe_sgemm(a.shaped(shape), b.shaped(shape), c.shaped_mut(shape))
    })
}

fn tuned(name: &'static str, gpu: &Gpu, n: usize) -> Result<ProductRow> {
    let module = gpu
        .load("tuned")?
        .with(Launch::new((n / sgemm::TILE.1, n / sgemm::TILE.0), sgemm::THREADS));
    // SAFETY: the sizes and the launch are as the kernel asks.
    in_f32(name, gpu, n, &|a, b, c| unsafe { module.tuned_sgemm(a, b, c, n) })
}

type Product<'a> =
    &'a dyn Fn(&Buffer<Vec4>, &Buffer<Vec4>, &mut Buffer<Vec4>) -> warpkiln::Result<()>;

fn in_f32(name: &'static str, gpu: &Gpu, n: usize, product: Product) -> Result<ProductRow> {
    let (a, b, cublas) = (floats(n * n), floats(n * n), Cublas::new(gpu)?);
    let (left, right, result) =
        (gpu.upload_as(&a)?, gpu.upload_as(&b)?, RefCell::new(gpu.poisoned(n * n / 4)?));
    let rust = || Ok(product(&left, &right, &mut result.borrow_mut())?);
    let check = |c: &[Vec4]| {
        let c: &[f32] = cast_slice(c);
        expect_product(n, [&|i, j| a[i * n + j], &|i, j| b[i * n + j], &|i, j| c[i * n + j]], 1e-4)
    };
    compare(
        name,
        gpu,
        n,
        [&rust, &|| cublas.sgemm(n, [&left, &right, &result.borrow()])],
        &result,
        check,
    )
}

fn in_bf16(name: &'static str, gpu: &Gpu, n: usize) -> Result<ProductRow> {
    let [a, b] = [(); 2].map(|()| random(n * n, |random| bf16::from_f32(2.0 * random.f32() - 1.0)));
    let (kernel, cublas) =
        (gpu.load("tuned")?.kernel::<bf16_gemm::Bf16GemmKernel>()?, Cublas::new(gpu)?);
    let (left, right, result) =
        (gpu.device.upload(&a)?, gpu.device.upload(&b)?, RefCell::new(gpu.poisoned(n * n)?));
    let map = |matrix: &Buffer<bf16>, tile| matrix.tensor_map([n, n], tile, Swizzle::Bytes128);
    let arguments = (
        map(&left, bf16_gemm::LOADED)?,
        map(&right, bf16_gemm::LOADED)?,
        map(&result.borrow(), bf16_gemm::STORED)?,
        n as u32,
    );
    let blocks = gpu.multiprocessors()? / bf16_gemm::CLUSTER * bf16_gemm::CLUSTER;
    let launch = Launch::new(blocks, bf16_gemm::THREADS).shared_bytes(bf16_gemm::SHARED_BYTES);
    // SAFETY: the maps and the launch are as the kernel asks.
    let rust = || Ok(unsafe { kernel.launch_unsafe(launch, arguments) }?);
    let check = |c: &[bf16]| {
        let at = |matrix: &[bf16], i: usize, j: usize| matrix[i * n + j].to_f32();
        // A result is about √n / 3, and keeps eight bits.
        expect_product(
            n,
            [&|i, j| at(&a, i, j), &|i, j| at(&b, j, i), &|i, j| at(c, i, j)],
            (n as f64).sqrt() / 3.0 / 512.0,
        )
    };
    compare(
        name,
        gpu,
        n,
        [&rust, &|| cublas.bf16_gemm(n, [&left, &right, &result.borrow()])],
        &result,
        check,
    )
}

fn compare<T: DeviceData>(
    name: &'static str,
    gpu: &Gpu,
    n: usize,
    sides: [Work; 2],
    result: &RefCell<Buffer<T>>,
    check: impl Fn(&[T]) -> Result<()>,
) -> Result<ProductRow> {
    check_each(&sides, &["Warpkiln", "cuBLAS"], result, check)?;
    let times = gpu.time(&sides, 2 * ROUNDS + 1)?;
    let rate = |side: usize| 2e-9 * (n as f64).powi(3) / times[side];
    Ok(ProductRow { name, warpkiln_tflops: rate(0), cublas_tflops: rate(1) })
}
