//! cuBLAS's products of square matrices that are stored row by row, and so transposed to its eyes.

use crate::gpu::{Gpu, bytes};
use anyhow::{Result, ensure};
use cuda_std::{DeviceData, bf16, glam::Vec4};
use cudarc::cublas::{
    result,
    sys::{
        self, cublasComputeType_t::*, cublasGemmAlgo_t::*, cublasOperation_t::*, cudaDataType_t::*,
    },
};
use std::{ffi::c_void, ptr};
use warpkiln::Buffer;

pub struct Cublas(sys::cublasHandle_t);

impl Cublas {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        // SAFETY: this only loads the library.
        let is_present = unsafe { sys::is_culib_present() };
        ensure!(
            is_present,
            "cannot load cuBLAS; put a CUDA toolkit's libraries on LD_LIBRARY_PATH"
        );
        let cublas = Self(result::create_handle()?);
        // SAFETY: both handles are live.
        unsafe { result::set_stream(cublas.0, gpu.stream()?.as_inner().cast()) }?;
        Ok(cublas)
    }

    /// `c = a * b` in `f32`, without the tensor cores' rounding.
    pub fn sgemm(&self, n: usize, matrices: [&Buffer<Vec4>; 3]) -> Result<()> {
        self.product(n, matrices, (CUDA_R_32F, 4), CUBLAS_OP_N)
    }

    /// `c = a * bᵀ` in `bf16`, with `f32` sums.
    pub fn bf16_gemm(&self, n: usize, matrices: [&Buffer<bf16>; 3]) -> Result<()> {
        self.product(n, matrices, (CUDA_R_16BF, 2), CUBLAS_OP_T)
    }

    fn product(
        &self,
        n: usize,
        matrices: [&Buffer<impl DeviceData>; 3],
        (ty, size): (sys::cudaDataType_t, usize),
        of_b: sys::cublasOperation_t,
    ) -> Result<()> {
        assert!(matrices.iter().all(|matrix| bytes(matrix) == n * n * size));
        let ([a, b, c], n) = (matrices.map(|matrix| matrix.address() as *mut c_void), n as i32);
        let [one, zero] = [&1f32, &0f32].map(|factor| ptr::from_ref(factor).cast());
        // SAFETY: each matrix has `n * n` values of that type.
        Ok(unsafe {
            result::gemm_ex(
                self.0,
                of_b,
                CUBLAS_OP_N,
                n,
                n,
                n,
                one,
                b,
                ty,
                n,
                a,
                ty,
                n,
                zero,
                c,
                ty,
                n,
                CUBLAS_COMPUTE_32F,
                CUBLAS_GEMM_DFALT,
            )
        }?)
    }
}

impl Drop for Cublas {
    fn drop(&mut self) {
        // SAFETY: it is not used again.
        _ = unsafe { result::destroy_handle(self.0) };
    }
}
