#![no_std]

use core::mem::MaybeUninit;
use cuda_std::{address_space, kernel, thread};

/// The side of a block, and of the tiles that it stages in shared memory.
pub const TILE: usize = 16;

type Tile = [[MaybeUninit<f32>; TILE]; TILE];

/// `c = a * b` for row-major matrices: `a` is `m` by `k`, and `b` is `k` by `n`.
///
/// # Safety
/// `c` has room for `m * n` values, and blocks are `TILE` by `TILE`.
#[kernel]
pub unsafe fn gemm(a: &[f32], b: &[f32], c: *mut f32, m: usize, n: usize, k: usize) {
    #[address_space(shared)]
    static mut A: Tile = [[MaybeUninit::uninit(); TILE]; TILE];
    #[address_space(shared)]
    static mut B: Tile = [[MaybeUninit::uninit(); TILE]; TILE];

    let (x, y) = (thread::thread_idx_x() as usize, thread::thread_idx_y() as usize);
    let (column, row) = (thread::index_2d().x as usize, thread::index_2d().y as usize);
    let mut sum = 0.0;
    // Threads past the edge still load zeros, since all must reach the barriers.
    for start in (0..k).step_by(TILE) {
        let from_a = if row < m && start + x < k { a[row * k + start + x] } else { 0.0 };
        let from_b = if start + y < k && column < n { b[(start + y) * n + column] } else { 0.0 };
        // SAFETY: each thread writes its own cell, and the barriers keep writes and reads apart.
        unsafe {
            A[y][x] = MaybeUninit::new(from_a);
            B[y][x] = MaybeUninit::new(from_b);
            thread::sync_threads();
            for i in 0..TILE {
                sum += A[y][i].assume_init() * B[i][x].assume_init();
            }
            thread::sync_threads();
        }
    }
    if row < m && column < n {
        // SAFETY: the cell is in bounds, and no other thread has it.
        unsafe { c.add(row * n + column).write(sum) };
    }
}
