use cuda_std::{
    atomic::{Ordering::*, *},
    kernel, shared, thread,
};

#[kernel]
pub unsafe fn scopes(a: &BlockAtomicU32, b: &AtomicI64, c: &SystemAtomicU32, x: &AtomicF32, y: &SystemAtomicF64, z: &BlockAtomicF32, raw: *mut u64) {
    a.fetch_or(1, Acquire);
    //@ has: atom\.acquire\.cta\.global\.or\.b32
    b.fetch_max(b.load(Acquire), Release);
    //@ has: ld\.acquire\.gpu\.global\.u64
    //@ has: atom\.release\.gpu\.global\.max\.s64
    c.swap(1, SeqCst);
    //@ has: fence\.sc\.sys; atom\.acq_rel\.sys\.global\.exch\.b32
    x.fetch_add(1.0, Relaxed);
    //@ has: atom\.relaxed\.gpu\.global\.add\.f32
    y.fetch_sub(1.0, AcqRel);
    //@ has: atom\.acq_rel\.sys\.global\.add\.f64
    z.fetch_add(1.0, Release);
    //@ has: atom\.release\.cta\.global\.add\.f32
    z.store(0.0, Release);
    //@ has: st\.release\.cta(\.global)?\.u32
    shared![u32; 1].as_atomics()[0].fetch_add(1, Relaxed);
    //@ has: atom\.relaxed\.cta\.shared\.add\.u32
    unsafe {
        mid::atomic_fetch_xor_u64_system(raw, Relaxed, 1);
        //@ has: atom\.relaxed\.sys\.global\.xor\.b64
        intrinsics::atomic_fetch_cas_acquire_u64_block(raw, 1, 2);
        //@ has: atom\.acquire\.cta\.global\.cas\.b64
        intrinsics::fence_sc_block();
        //@ has: fence\.sc\.cta;
        intrinsics::fence_acqrel_system();
        //@ has: fence\.acq_rel\.sys;
        intrinsics::membar_device();
        //@ has: fence\.sc\.gpu;
    }
    mid::device_thread_fence(Acquire);
    //@ has: fence\.acq_rel\.gpu;
    thread::grid_fence();
    //@ has: membar\.gl;
}
//@ lacks: __warpkiln_scope
