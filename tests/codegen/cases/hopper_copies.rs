use cuda_std::{mbarrier::Mbarrier, tma::TensorMap, *};

#[kernel(cluster = (2, 2))]
pub unsafe fn copies(map: GridConstant<TensorMap>, global: *mut u32) {
    //@ has: \.reqnctapercluster 2, 2, 1
    //@ has: \.param \.align 128 \.b8 copies_param_0\[128\]
    let tile = shared![u32; 256; align = 128].as_ptr();
    unsafe {
        let barrier = Mbarrier::from_ptr(shared![u64; 1].as_ptr());
        barrier.init(1);
        //@ has: fence\.mbarrier_init
        cluster::sync();
        //@ has: barrier\.cluster\.arrive;[\s\S]*barrier\.cluster\.wait;
        *cluster::map_shared(tile, cluster::block_rank() ^ 1) = cluster::cluster_idx().y;
        //@ has: mapa\.u64
        //@ has: %cluster_ctarank
        //@ has: %clusterid\.y
        barrier.arrive_expecting(1024);
        //@ has: mbarrier\.arrive\.expect_tx
        tma::load(tile, &map, [0, 1], barrier);
        //@ has: cp\.async\.bulk\.tensor\.2d\.shared::cta\.global\.mbarrier::complete_tx::bytes \[
        tma::load_multicast(tile, &map, [0; 5], barrier, 3);
        //@ has: cp\.async\.bulk\.tensor\.5d\.\S+multicast::cluster
        tma::load_slice(tile, global, 4, barrier);
        //@ has: cp\.async\.bulk\.shared::cta\.global
        barrier.signal_block(1);
        //@ has: mbarrier\.arrive\.shared::cluster
        barrier.arrive_in_block(1);
        barrier.wait_for_cluster(0);
        //@ has: mbarrier\.arrive\.release\.cluster[\s\S]*try_wait\.parity\.acquire\.cluster
        mma::stmatrix(tile, [1u32, 2]);
        //@ has: stmatrix\.sync\.aligned\.m8n8\.x2
        tma::fence_shared();
        //@ 2 of: fence\.proxy\.async
        tma::store(&map, [0; 3], tile);
        //@ has: cp\.async\.bulk\.tensor\.3d\.global\.shared::cta\.bulk_group
        tma::store_slice(global, tile, 4);
        //@ has: cp\.async\.bulk\.global\.shared::cta\.bulk_group
        tma::commit();
        tma::wait_for_reads::<1>();
        tma::wait::<0>();
        //@ has: bulk\.commit_group;[\s\S]*wait_group\.read 1;[\s\S]*wait_group 0;
    }
}
//@ arch: sm_90 sm_100a
// The map is read where it is.
//@ lacks: __local_depot
