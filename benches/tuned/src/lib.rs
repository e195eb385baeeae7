//! Matrix products that are written for speed, to be timed against cuBLAS.

pub mod bf16_gemm;
pub mod safe_sgemm;
pub mod sgemm;
