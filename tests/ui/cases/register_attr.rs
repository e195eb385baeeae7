#![cfg_attr(target_os = "cuda", no_std, feature(register_attr), register_attr(nvvm_internal))]

#[cuda_std::kernel]
pub fn one(out: &mut u32) {
    *out = 1;
}
//@ error: help: delete `feature\(register_attr\)` and `register_attr\(nvvm_internal\)`
