#[cuda_std::kernel]
pub fn store(out: &mut u32) {
    *out = 1;
}
//@ has: st\.global
//@ lacks: __warpkiln|\.func|\.global \.align
