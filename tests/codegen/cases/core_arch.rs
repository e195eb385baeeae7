// The standard library's own intrinsics for this target.
#![feature(stdarch_nvptx)]
use core::arch::nvptx::*;

#[cuda_std::kernel]
pub unsafe fn from_core(pairs: *mut f16x2) {
    unsafe {
        let (i, pair) = (_thread_idx_x() + _block_dim_y() * _grid_dim_z(), pairs.read());
        _syncthreads();
        let mixed = f16x2_fma(f16x2_add(pair, pair), f16x2_neg(pair), pairs.add(1).read());
        pairs.add(i as usize).write(mixed);
        vprintf(c"%d".as_ptr().cast(), (&raw const i).cast());
        if i > 5000 {
            trap();
        }
    }
}
//@ 1 of: bar\.sync
//@ has: vprintf
