#![no_std]

use cuda_std::{Output2d, kernel, shared, thread};

/// The side of a block, and of the tiles that it stages in shared memory.
pub const TILE: usize = 16;

/// `c = a * b` for row-major matrices: `a` is `m` by `k`, and `b` is `k` by `n`. The launch has a thread
/// for each cell of `c`.
#[kernel(block = (TILE, TILE))]
pub fn gemm(a: &[f32], b: &[f32], mut c: Output2d<f32>, k: usize) {
    let (of_a, of_b) = (shared![f32; TILE * TILE], shared![f32; TILE * TILE]);
    let (m, n) = (c.height(), c.width());
    let (x, y) = (thread::thread_idx_x() as usize, thread::thread_idx_y() as usize);
    let (column, row) = (thread::index_2d().x as usize, thread::index_2d().y as usize);
    let mut sum = 0.0;
    // Threads past the edge still load zeros, since all must reach the barriers.
    for start in (0..k).step_by(TILE) {
        let from_a = if row < m && start + x < k { a[row * k + start + x] } else { 0.0 };
        let from_b = if start + y < k && column < n { b[(start + y) * n + column] } else { 0.0 };
        of_a.set(y * TILE + x, from_a);
        of_b.set(y * TILE + x, from_b);
        thread::sync_threads();
        #[unroll]
        for i in 0..TILE {
            sum += of_a.get(y * TILE + i) * of_b.get(i * TILE + x);
        }
        thread::sync_threads();
    }
    if let Some((_, cell)) = c.own() {
        *cell = sum;
    }
}
