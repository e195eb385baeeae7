// The record has the version, the stack and the heap as wanted, and later both again as assumed.
//@ flags: --stack-size 65536 --heap-size 16777216
#[cuda_std::kernel]
pub fn large(i: usize, out: &mut u8) {
    *out = core::hint::black_box(cuda_std::prelude::Box::new(core::hint::black_box([1; 40_000])))[i];
}
//@ has: __warpkiln_runtime\[64\] = \{\d+, (0, ){7}0, 0, 1, (0, ){5}0, 0, 0, 1, (0, ){20}0, 0, 1, (0, ){5}0, 0, 0, 1[,}]
