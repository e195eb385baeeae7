#[cuda_std::kernel]
pub fn store(out: &mut u32) {
    *out = 1;
}
//@ lacks: __warpkiln|\.func|\.global \.align
