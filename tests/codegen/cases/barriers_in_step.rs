// These threads are proved to stay together, so nothing is checked and the barriers are the aligned ones.
use cuda_std::{block, grid, prelude::*, warp};

#[inline(never)]
fn wait_in_a_function(times: u32) {
    (0..times).for_each(|_| thread::sync_threads());
}

#[kernel]
pub fn together(rounds: &[u32], values: &[u32], mut out: Output<u32>) {
    let Some((i, out)) = out.own() else { return };
    for _ in 0..rounds[thread::block_idx_x() as usize] {
        if i % 3 == 0 {
            *out += grid::stride(values.len()).map(|i| values[i]).sum::<u32>();
        }
        wait_in_a_function(thread::block_dim_y());
    }
    while thread::sync_threads_or(*out & 1) != 0 {
        *out = block::reduce(*out / 2, u32::max);
    }
    if i < 32 {
        *out = warp::reduce(*out, u32::min);
    }
}
//@ has: bar\.sync
//@ lacks: barrier\.|convergence
