// The index is at most 15 * 33 + 27, which LLVM alone does not see.
use cuda_std::{kernel, shared, thread};

#[kernel(block = 256)]
pub unsafe fn padded(k: usize, out: *mut u32) {
    let (tile, rank) = (shared![u32; 523], thread::thread_idx_x() as usize);
    tile.fill(1);
    thread::sync_threads();
    unsafe { out.write(tile.get(k % 16 * 33 + (rank / 8 & 26 | rank % 2))) }
}
//@ has: ld\.shared\.[bu]32
//@ lacks: panic
