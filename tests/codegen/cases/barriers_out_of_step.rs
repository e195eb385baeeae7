// Warps enter the inner loop at different times, so a vote before it would be met by the others' barrier.
use cuda_std::prelude::*;

#[kernel(block = 64)]
pub fn runs(x: &[u32], lengths: &[usize], total: usize, mut out: Output<u32>) {
    let Some((me, out)) = out.own() else { return };
    let (mut done, mut run, mut sum) = (0, 0, 0u32);
    while done < total {
        let length = lengths[me / 32 + 2 * run];
        for step in 0..length {
            thread::sync_threads();
            sum = sum.wrapping_mul(3).wrapping_add(x[done + step]);
        }
        (done, run) = (done + length, run + 1);
    }
    *out = sum;
}
//@ has: barrier\.sync 0
//@ lacks: \.red\.|bar\.sync
