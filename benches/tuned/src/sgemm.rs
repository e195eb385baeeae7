//! `c = a * b` in `f32`, for square matrices stored row by row.
//!
//! A block makes one tile of `c`, and a thread a few 4 × 4 pieces of that. While one slab of `a` and `b` is
//! used from shared memory, the next is on its way through registers.

use core::array::from_fn;
use cuda_std::{device, glam::Vec4, prelude::*, shared, shared::Shared};

pub const THREADS: usize = 256;
/// A thread's pieces, down and across.
const PIECES: (usize, usize) = (2, 4);
/// A warp's lanes are 4 × 8, and a block's warps 4 × 2.
pub const TILE: (usize, usize) = (PIECES.0 * 64, PIECES.1 * 64);
const DEPTH: usize = 8;

/// `a`'s slab is stored transposed, with rows that are padded to spread the stores over the banks.
const A_ROW: usize = TILE.0 + 4;
/// How many `Vec4`s of a slab each thread moves.
const MOVED: (usize, usize) = (TILE.0 * DEPTH / 4 / THREADS, TILE.1 * DEPTH / 4 / THREADS);

type Fragments = ([Vec4; PIECES.0], [Vec4; PIECES.1]);

/// Two slabs of each matrix.
#[derive(Clone, Copy)]
struct Slabs {
    a: Shared<Vec4>,
    b: Shared<Vec4>,
}

impl Slabs {
    #[device]
    #[inline(always)]
    fn put(self, slab: usize, (a, b): ([Vec4; MOVED.0], [Vec4; MOVED.1])) {
        for (i, values) in a.into_iter().enumerate() {
            let (row, k) = place(i, DEPTH / 4);
            for j in 0..4 {
                self.a.cast().set((slab * DEPTH + 4 * k + j) * A_ROW + row, values[j]);
            }
        }
        for (i, values) in b.into_iter().enumerate() {
            let (k, column) = place(i, TILE.1 / 4);
            self.b.set((slab * DEPTH + k) * TILE.1 / 4 + column, values);
        }
    }

    #[inline(always)]
    fn fragments(self, slab: usize, k: usize) -> Fragments {
        let ((row, column), k) = (corner(), slab * DEPTH + k);
        (
            from_fn(|i| self.a.get(k * (A_ROW / 4) + row + 4 * i)),
            from_fn(|j| self.b.get(k * (TILE.1 / 4) + column + 8 * j)),
        )
    }
}

/// Where the `i`th `Vec4` that this thread moves lies, in a slab of that width.
#[inline(always)]
fn place(i: usize, width: usize) -> (usize, usize) {
    let rank = thread::thread_idx_x() as usize;
    (rank / width + i * (THREADS / width), rank % width)
}

/// This thread's first piece, counted in pieces.
#[inline(always)]
fn corner() -> (usize, usize) {
    let (warp, lane) = (thread::thread_idx_x() as usize / 32, thread::thread_idx_x() as usize % 32);
    let (down, across) = (lane / 16 * 2 + lane % 2, lane / 2 % 8);
    (warp / 2 * 4 * PIECES.0 + down, warp % 2 * 8 * PIECES.1 + across)
}

/// # Safety
/// `n` is a multiple of the tile's sides, there is a block for each tile, and each matrix has `n * n` values.
#[kernel(block = 256, min_blocks = 1)]
pub unsafe fn tuned_sgemm(a: *const Vec4, b: *const Vec4, c: *mut Vec4, n: usize) {
    let slabs =
        Slabs { a: shared![Vec4; 2 * DEPTH * A_ROW / 4], b: shared![Vec4; 2 * DEPTH * TILE.1 / 4] };
    let (top, left) =
        (thread::block_idx_y() as usize * TILE.0, thread::block_idx_x() as usize * TILE.1 / 4);
    let width = n / 4;
    let (mut from_a, mut from_b) = (a.wrapping_add(top * width), b.wrapping_add(left));
    let mut fetch = |moves_on: bool| {
        if moves_on {
            (from_a, from_b) = (from_a.wrapping_add(DEPTH / 4), from_b.wrapping_add(DEPTH * width));
        }
        // SAFETY: it moves on less than `n / DEPTH` times, so the slabs lie within the matrices.
        let read = |from: *const Vec4, (row, column)| unsafe { *from.add(row * width + column) };
        (
            from_fn(|i| read(from_a, place(i, DEPTH / 4))),
            from_fn(|i| read(from_b, place(i, TILE.1 / 4))),
        )
    };

    let mut sums = [[[0f32; 4]; PIECES.1]; 4 * PIECES.0];
    slabs.put(0, fetch(false));
    let mut fetched = fetch(true);
    thread::sync_threads();
    let mut next = slabs.fragments(0, 0);
    let steps = (n / DEPTH) as u32;
    for step in 0..steps {
        let slab = step as usize % 2;
        #[unroll]
        for k in 0..DEPTH {
            let (of_a, of_b) = next;
            if k + 1 < DEPTH {
                next = slabs.fragments(slab, k + 1);
            } else {
                slabs.put(slab ^ 1, fetched);
                // Before the barrier, or ptxas would put it off until it is needed. The last steps fetch
                // their slab again, which is quicker than a branch.
                fetched = fetch(step + 2 < steps);
                thread::sync_threads();
                next = slabs.fragments(slab ^ 1, 0);
            }
            #[unroll]
            for j in 0..4 * PIECES.1 {
                #[unroll]
                for turn in 0..4 * PIECES.0 {
                    // Back and forth, so that each product shares a register with the one before.
                    let i = if j % 2 == 0 { turn } else { 4 * PIECES.0 - 1 - turn };
                    let sum = &mut sums[i][j / 4][j % 4];
                    *sum = of_a[i / 4][i % 4].mul_add(of_b[j / 4][j % 4], *sum);
                }
            }
        }
    }

    let (down, across) = corner();
    #[unroll]
    for (i, row) in sums.iter().enumerate() {
        let start = (top + 4 * down + i / 4 * 16 + i % 4) * width + left + across;
        #[unroll]
        for (j, &sum) in row.iter().enumerate() {
            // SAFETY: the piece is within `c`, and is this thread's alone.
            unsafe { *c.add(start + 8 * j) = sum.into() };
        }
    }
}
