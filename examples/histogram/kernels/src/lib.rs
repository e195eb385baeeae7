#![no_std]
#![forbid(unsafe_code)]

use cuda_std::{
    atomic::{AtomicU32, Ordering::Relaxed},
    block, grid, kernel, shared, thread,
};

/// Counts each byte value. A block counts in its own shared memory, where atomics are cheap, and then
/// adds to each bin once.
#[kernel]
pub fn histogram(bytes: &[u8], bins: &[AtomicU32; 256]) {
    let counts = shared![u32; 256];
    counts.fill(0);
    thread::sync_threads();
    for i in grid::stride(bytes.len()) {
        counts.as_atomics()[usize::from(bytes[i])].fetch_add(1, Relaxed);
    }
    thread::sync_threads();
    for bin in block::stride(256) {
        bins[bin].fetch_add(counts.get(bin), Relaxed);
    }
}
