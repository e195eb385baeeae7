// A cluster's blocks make the same number of rounds, so they compare nothing.
use cuda_std::all::*;

#[kernel(cluster = 4)]
pub fn rounds(counts: &[u32], mut values: Output<f32>) {
    for _ in 0..counts[cluster::cluster_idx().x as usize] {
        values.iter_mut().for_each(|(_, value)| *value = value.sqrt());
        cluster::sync();
    }
}

// The blocks compare these among the whole grid, which needs nothing of the cluster.
#[kernel]
pub fn without_clusters(counts: &[u32]) {
    (0..counts[thread::block_idx_x() as usize]).for_each(|_| grid::sync());
}
//@ arch: sm_90 sm_120
//@ has: barrier\.cluster\.arrive
//@ lacks: mapa|\.shared
