// LLVM splits the remainder off the division, and freezes what both use.
#[cuda_std::kernel]
pub fn both(x: &core::mem::MaybeUninit<u64>, y: core::num::NonZeroU64, out: &mut [u64; 2]) {
    // SAFETY: none is needed, since the kernel is never run.
    let x = unsafe { x.assume_init() } << 3;
    *out = [x / y, x % y];
}
//@ sm_75 IR has: asm "", "=l,0"
//@ sm_120 IR has: freeze
