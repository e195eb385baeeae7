//! A buffer goes from a kernel to cuBLAS, through the cudarc crate, and on to another kernel. Nothing is
//! copied, and nothing waits: all three are in one stream.

use cublas_kernels::{FillKernel, RectifyKernel, element};
use cudarc::cublas::{
    result,
    sys::{self, cublasOperation_t::CUBLAS_OP_N},
};
use std::process::ExitCode;
use warpkiln::Device;

warpkiln::include_kernels!(Kernels);

const N: usize = 200;
/// What test runners take for a skip.
const NOT_RUN: u8 = 77;

fn main() -> anyhow::Result<ExitCode> {
    let device = Device::auto()?;
    // SAFETY: this only loads the library.
    let Some((_, stream)) = device.as_cust()?.filter(|_| unsafe { sys::is_culib_present() }) else {
        println!("cublas: not run, since it needs a GPU and the cuBLAS library");
        return Ok(NOT_RUN.into());
    };
    let module = device.load::<Kernels>()?;
    let (mut matrix, mut square) = (device.zeroed::<f32>(N * N)?, device.zeroed::<f32>(N * N)?);
    module.kernel::<FillKernel>()?.launch(N * N, (&mut matrix,))?;

    let (handle, n) = (result::create_handle()?, N as i32);
    let (from, to) = (matrix.address() as *const f32, square.address() as *mut f32);
    // SAFETY: each buffer holds `n * n` values. The product goes into the device's own stream, so that
    // whatever uses or frees them later comes after it.
    unsafe {
        result::set_stream(handle, stream.as_inner().cast())?;
        result::sgemm(
            handle,
            CUBLAS_OP_N,
            CUBLAS_OP_N,
            n,
            n,
            n,
            &1.0,
            from,
            n,
            from,
            n,
            &0.0,
            to,
            n,
        )?;
    }
    module.kernel::<RectifyKernel>()?.launch(N * N, (&mut square,))?;

    for (i, found) in square.download()?.into_iter().enumerate() {
        let product: f32 = (0..N).map(|k| element(i / N * N + k) * element(k * N + i % N)).sum();
        anyhow::ensure!(
            found == product.max(0.0),
            "cell {i} is {found}, and the product is {product}"
        );
    }
    // SAFETY: its work has ended, and it is not used again.
    unsafe { result::destroy_handle(handle) }?;
    println!("cublas: a {N}x{N} matrix was filled, squared and rectified in place, on {device}");
    Ok(ExitCode::SUCCESS)
}
