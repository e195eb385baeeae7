//! Tile sizes, as measured on an H200.
//!
//! They fit the 48 KiB of shared memory that every GPU gives a block, but for a radix sort's roomy tiles. Those of
//! reductions and scans never depend on the GPU, so values are grouped in the same way on all, and on the CPU.

pub const THREADS: usize = 256;
pub const WARPS: usize = THREADS / 32;

/// The bytes that a thread holds at once. A tile waits for its look-back in registers, so the more they hold, the
/// busier the memory stays.
pub const SCAN_BYTES: usize = 128;
pub const SELECT_BYTES: usize = 128;
pub const HISTOGRAM_BYTES: usize = 64;

pub const fn reduce_bytes(size: usize) -> usize {
    if size < 16 { 64 } else { 128 }
}

pub const fn by_key_bytes(size: usize) -> usize {
    if size <= 4 { 160 } else { 192 }
}

/// The consecutive bytes that a lane combines by itself, where it stores none of them in place. Two loads' worth
/// halves the shuffles.
pub const LONG_RUN_BYTES: usize = 32;

/// A reduction has up to so many blocks, and up to 16 times as many to keep a warp's span within so many bytes.
pub const REDUCE_BLOCKS: usize = 4096;
pub const SPAN_BYTES: usize = 32 << 10;

/// The blocks that each multiprocessor should hold, which limits their registers.
pub const SELECT_BLOCKS: usize = 4;
pub const RADIX_PAIR_BLOCKS: usize = 2;

pub const fn radix_key_blocks(is_roomy: bool) -> usize {
    if is_roomy { 2 } else { 4 }
}

pub const fn scan_blocks(size: usize) -> usize {
    if size <= 8 { 4 } else { 3 }
}

pub const fn by_key_blocks(size: usize) -> usize {
    if size <= 4 { 3 } else { 2 }
}

/// A block that reduces one segment mostly waits, so a multiprocessor should hold many.
pub const SEGMENT_WARPS: usize = 4;

pub const fn segment_registers(size: usize) -> usize {
    match size {
        ..=4 => 40,
        5..=16 => 64,
        _ => 128,
    }
}

/// How far ahead of its own tile a block prefetches.
pub const PREFETCH_BYTES: usize = 4 << 20;

/// The pause between two polls of a status.
pub const POLL_NANOSECONDS: u32 = 100;

/// How many earlier tiles a radix sort's look-back reads at once.
pub const RADIX_WINDOW: usize = 8;

/// Larger values stay where they are while their indices are sorted.
pub const LARGEST_RADIX_VALUE: usize = 16;
pub const LARGEST_MERGED: usize = 32;

/// A radix sort takes roomy tiles, of about 66 KiB, from this length on, if a multiprocessor can hold two.
pub const FEWEST_FOR_ROOMY: usize = 1 << 21;

/// The keys that a thread ranks. The more a tile has, the longer the stretch that it writes for each digit.
pub const fn radix_items(key: usize, value: usize, is_roomy: bool) -> usize {
    let (usual, roomy) = match larger(key, value) {
        ..=4 => (32, 32),
        5..=8 => (18, 28),
        _ if key <= 8 => (11, 16),
        _ => (9, 14),
    };
    if is_roomy { roomy } else { usual }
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
