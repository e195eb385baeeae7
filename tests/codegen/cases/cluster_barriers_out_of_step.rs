// One block may make fewer rounds than another, so they read each other's calls, and none ends before the rest.
use cuda_std::all::*;

#[kernel(cluster = 4)]
pub fn rounds(counts: &[u32]) {
    (0..counts[cluster::block_rank() as usize]).for_each(|_| cluster::sync());
}
//@ arch: sm_90 sm_120
//@ has: mapa
//@ has: @p exit;
//@ has: cluster_check_compare
