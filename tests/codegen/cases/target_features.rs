#[cfg(not(all(target_os = "cuda", target_arch = "nvptx64", target_feature = "compute_61", target_feature = "compute_75")))]
compile_error!("a cfg is missing");
#[cfg(target_feature = "compute_90a")]
compile_error!("neither architecture has this");

#[cuda_std::kernel]
pub fn sleep() {
    cuda_std::thread::nanosleep(1);
    cuda_std::thread::grid_fence();
    cuda_std::thread::system_fence();
}
//@ has: nanosleep
//@ has: membar\.gl;[^$]*membar\.sys;
