#![feature(link_llvm_intrinsics)]
#![allow(internal_features)]

#[cuda_std::kernel]
pub fn unknown(out: &mut u32) {
    unsafe extern "C" {
        #[link_name = "llvm.nvvm.no.such.thing"]
        safe fn nothing() -> u32;
    }
    *out = nothing();
}
//@ error: llvm\.nvvm\.no\.such\.thing
