//! Tile sizes. They were measured on an H100, and fit the 48 KiB of shared memory that every GPU gives a block.
//!
//! None depends on the GPU, so values are grouped in the same way on all of them, and on the CPU.

pub const THREADS: usize = 256;
pub const WARPS: usize = THREADS / 32;

/// The bytes that a thread holds at once.
pub const REDUCE_BYTES: usize = 64;
pub const SEGMENT_BYTES: usize = 32;
pub const SCAN_BYTES: usize = 128;
pub const SELECT_BYTES: usize = 128;
pub const BY_KEY_BYTES: usize = 128;
pub const HISTOGRAM_BYTES: usize = 64;

/// The consecutive bytes that a lane combines by itself. Two loads' worth halves a reduction's shuffles.
pub const REDUCE_RUN_BYTES: usize = 32;
/// The most partial results, which one block then combines.
pub const REDUCE_BLOCKS: usize = 4096;

/// The blocks that each multiprocessor should hold, which limits their registers.
pub const SCAN_BLOCKS: usize = 3;
pub const SELECT_BLOCKS: usize = 4;
pub const RADIX_BLOCKS: usize = 4;
pub const RADIX_PAIR_BLOCKS: usize = 3;

/// Polling without a pause slows down the very stores that it waits for.
pub const POLL_NANOSECONDS: u32 = 100;

/// How many earlier tiles a radix sort's look-back reads at once.
pub const RADIX_WINDOW: usize = 4;

/// Larger values stay where they are while their indices are sorted.
pub const LARGEST_RADIX_VALUE: usize = 16;
pub const LARGEST_MERGED: usize = 32;

/// The keys that a thread ranks.
pub const fn radix_items(key: usize, value: usize) -> usize {
    match (larger(key, value), value) {
        (..=4, 0) => 32,
        (..=4, _) => 24,
        (..=8, _) => 18,
        _ if key <= 8 => 11,
        _ => 9,
    }
}

/// The items that a thread merges. An odd number keeps the lanes in different banks of shared memory.
pub const fn merge_items(size: usize) -> usize {
    match size {
        ..=4 => 17,
        5..=8 => 11,
        9..=16 => 7,
        _ => 5,
    }
}

pub const fn larger(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}

pub const fn smaller(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}
