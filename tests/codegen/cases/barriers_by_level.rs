// Each call is proved at its own level, so nothing is compared or counted, and a scan has one barrier.
use cuda_std::all::*;

#[kernel(block = 256)]
pub fn scan(values: &[u32], sums: BlockValues<u32>, of_warps: WarpValues<u32>) {
    let own = values[grid::thread_rank() as usize];
    let before = block::exclusive_scan(own, 0, |a, b| a + b);
    if warp::rank() < 3 {
        of_warps.into_iter().for_each(|(_, sum)| sum.set(warp::reduce(before, u32::max)));
    }
    let total = block::reduce(before, u32::max);
    sums.into_iter().for_each(|(_, sum)| sum.set(total));
}
//@ flags: --disable-pass fast-path
//@ 2 of: bar\.sync
//@ lacks: barrier\.|bar\.red|vote\.|convergence
