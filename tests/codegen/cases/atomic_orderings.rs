// libnvvm would drop every one of these orderings.
use core::sync::atomic::{AtomicU8, AtomicU64, Ordering::*, compiler_fence, fence};

#[cuda_std::kernel]
pub fn orderings(wide: &AtomicU64, narrow: &AtomicU8) {
    wide.store(1, Release);
    //@ has: st\.release\.sys\.global\.u64
    wide.fetch_add(2, Relaxed);
    //@ has: atom\.relaxed\.sys\.global\.add\.u64
    wide.swap(3, SeqCst);
    //@ has: fence\.sc\.sys; atom\.acq_rel\.sys\.global\.exch\.b64
    narrow.fetch_nand(4, Acquire);
    //@ has: atom\.acquire\.sys\.global\.cas\.b32
    fence(Release);
    wide.store(5, Relaxed);
    compiler_fence(SeqCst);
    //@ 2 of: fence\.
}
