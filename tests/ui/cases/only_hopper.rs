// Later GPUs do not have it.
#[cuda_std::kernel]
pub unsafe fn commit() {
    unsafe { cuda_std::wgmma::commit() }
}
//@ arch: sm_120
//@ error: `commit` needs sm_90a, and this build is for sm_120
