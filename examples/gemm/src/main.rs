//! A matrix product, tiled through shared memory.

use gemm_kernels::TILE;
use warpkiln::cust::prelude::*;

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));
// None is a multiple of the tile, so every edge case runs.
const M: usize = 301;
const N: usize = 263;
const K: usize = 517;

fn main() -> anyhow::Result<()> {
    let _context = warpkiln::quick_init()?;
    let module = warpkiln::load_ptx(PTX)?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;

    let mut random = fastrand::Rng::with_seed(3);
    let [a, b]: [Vec<f32>; 2] =
        [M * K, K * N].map(|size| (0..size).map(|_| random.f32() - 0.5).collect());
    let (a_gpu, b_gpu) = (a.as_slice().as_dbuf()?, b.as_slice().as_dbuf()?);
    let c_gpu = DeviceBuffer::from_slice(&vec![f32::NAN; M * N])?;
    let grid = (N.div_ceil(TILE) as u32, M.div_ceil(TILE) as u32);
    let block = (TILE as u32, TILE as u32);
    // SAFETY: the arguments match the kernel's, and so does the block's shape.
    unsafe {
        launch!(module.gemm<<<grid, block, 0, stream>>>(
            a_gpu.as_device_ptr(), a_gpu.len(),
            b_gpu.as_device_ptr(), b_gpu.len(),
            c_gpu.as_device_ptr(), N, M,
            K,
        ))?;
    }
    stream.synchronize()?;

    for (index, result) in c_gpu.as_host_vec()?.into_iter().enumerate() {
        let (row, column) = (index / N, index % N);
        let expected: f64 =
            (0..K).map(|i| f64::from(a[row * K + i]) * f64::from(b[i * N + column])).sum();
        let is_close = (f64::from(result) - expected).abs() < 1e-4;
        anyhow::ensure!(is_close, "cell ({row}, {column}) is {result}, not {expected}");
    }
    println!("gemm: the {M}x{K} by {K}x{N} product is within 1e-4 of the CPU's, in f64");
    Ok(())
}
