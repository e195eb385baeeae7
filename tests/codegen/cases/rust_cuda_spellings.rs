// Rust-CUDA's hints about the launch, and NVIDIA's intrinsics as a crate declares them itself.
#![feature(link_llvm_intrinsics)]
#![allow(internal_features)]
use cuda_std::*;

unsafe extern "C" {
    #[link_name = "llvm.nvvm.read.ptx.sreg.smid"]
    safe fn multiprocessor() -> u32;
    #[link_name = "llvm.nvvm.ex2.approx.f"]
    safe fn exp2(x: f32) -> f32;
    #[link_name = "llvm.nvvm.fabs.d"]
    safe fn magnitude(x: f64) -> f64;
    #[link_name = "llvm.nvvm.shfl.sync.bfly.i32"]
    fn exchange(mask: u32, value: u32, lanes: u32, clamp: u32) -> u32;
    #[link_name = "llvm.nvvm.barrier0"]
    fn barrier();
}

#[kernel(grid_dim = 1d, block_dim = 1d)]
pub unsafe fn hinted(x: f32, out: *mut u32) {
    unsafe {
        barrier();
        *out = exchange(!0, multiprocessor(), 1, 31) + magnitude(exp2(x).into()) as u32;
    }
}
//@ has: %smid
//@ has: ex2\.approx
//@ has: shfl\.sync\.bfly
//@ has: bar(rier)?\.sync
