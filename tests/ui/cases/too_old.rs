// The error is at the user's call, and names the architecture.
use cuda_std::{mbarrier::Mbarrier, tma::TensorMap, *};

#[kernel]
pub unsafe fn modern(map: GridConstant<TensorMap>, from: &u32, out: &mut [f32; 4]) {
    let tile = shared![u32; 64; align = 128].as_ptr();
    unsafe {
        *out = mma::m16n8k16_f16(Default::default(), Default::default(), *out);
        //@ error: `m16n8k16_f16` needs sm_80, and this build is for sm_75\n +--> .*lib.rs:8:16
        cp_async::copy(tile, from);
        //@ error: `copy` needs sm_80
        let barrier = Mbarrier::from_ptr(tile.cast());
        barrier.arrive();
        //@ error: `arrive` needs sm_80
        tma::load(tile, &map, [0], barrier);
        //@ error: `load` needs sm_90,
        *tile = cluster::block_rank();
        //@ error: `block_rank` needs sm_90,
        mma::stmatrix(tile, [0u32]);
        //@ error: `stmatrix` needs sm_90,
        let matrix = wgmma::Descriptor::new(tile.cast::<f16>(), 128, 256, wgmma::Swizzle::None);
        wgmma::mma(out, matrix, matrix, true);
        //@ error: `mma` needs sm_90a,
    }
}

#[kernel(cluster = 2)]
pub fn clustered() {}
//@ error: kernel `clustered` has a `cluster`, which needs sm_90
