//! Clusters whose barriers are checked as they run.

use cuda_std::all::*;

/// The line of the `match` below.
pub const BEFORE_STRAYS: u32 = 13;

/// Each block takes its number of rounds from memory, so nothing is proved. In the third, some may stray.
#[kernel(cluster = 4)]
pub fn stray_from_cluster(strays: u32, counts: &[u32], out: Output<u32>) {
    let (is_stray, mut rounds) = (grid::block_rank() == 1, 0);
    while rounds < counts[grid::block_rank() as usize] {
        match if is_stray && rounds == 2 { strays } else { 0 } {
            1 => cluster::sync(),
            2 => grid::sync(),
            3 if block::thread_rank() == 0 => return,
            4 => return,
            _ => cluster::sync(),
        }
        rounds += 1;
    }
    out.into_iter().for_each(|(_, out)| *out = rounds);
}

/// Both kinds of barrier, and then work that keeps some threads of one block long after the others have ended.
#[kernel(cluster = 2)]
pub fn count_down_in_clusters(left: &AtomicU32, out: Output<u32>) {
    let mut rounds = 0;
    while left.load(Relaxed) > 0 {
        cluster::sync();
        grid::sync();
        if grid::thread_rank() == 0 {
            left.fetch_sub(1, Relaxed);
        }
        grid::sync();
        rounds += 1;
    }
    if grid::thread_rank() % 101 == 7 {
        rounds += (0..1000).map(|_| left.load(Relaxed)).sum::<u32>();
    }
    out.into_iter().for_each(|(_, out)| *out = rounds);
}
