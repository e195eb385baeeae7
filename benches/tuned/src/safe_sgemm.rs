//! `c = a * b` in `f32` with no `unsafe`, for matrices of any size whose rows are whole `Vec4`s.
//!
//! A block makes one tile of `c`, and a thread keeps its part of that in registers. While one slab of `a` and `b` is
//! used from shared memory, the next is on its way.

#![forbid(unsafe_code)]

use core::array::from_fn;
use cuda_std::{all::*, glam::Vec4};

const SIDE: usize = 16;
const THREADS: usize = SIDE * SIDE;
/// A thread's rows, and its `Vec4`s in each.
const OWN: (usize, usize) = (8, 4);
const HEIGHT: usize = SIDE * OWN.0;
const WIDTH: usize = SIDE * OWN.1;
const DEPTH: usize = 8;

/// `a`'s slab is stored transposed, with rows that are padded to spread the stores over the banks.
const A_ROW: usize = HEIGHT + 4;
/// How many `Vec4`s of a slab each thread moves.
const MOVED: (usize, usize) = (HEIGHT * DEPTH / 4 / THREADS, WIDTH * DEPTH / THREADS);

/// The row and the column of the `i`th `Vec4` that this thread moves, in a slab of that width.
fn place(i: usize, width: usize) -> (usize, usize) {
    let rank = block::thread_rank() as usize;
    (rank / width + i * (THREADS / width), rank % width)
}

#[kernel(block = (SIDE, SIDE), min_blocks = 1)]
pub fn safe_sgemm(
    a: Input2d<Vec4>,
    b: Input2d<Vec4>,
    mut c: OutputTiles<Vec4, WIDTH, HEIGHT, 1, 4>,
) {
    let (of_a, of_b) = (shared![Vec4; 2 * DEPTH * A_ROW / 4], shared![Vec4; 2 * DEPTH * WIDTH]);
    let Some(mut tile) = c.own() else { return };
    let (left, top) = tile.origin();
    let fetch = |step: usize| -> ([Vec4; MOVED.0], [Vec4; MOVED.1]) {
        let at = |matrix: Input2d<Vec4>, (y, x), (row, column)| {
            matrix.get([y + row, x + column]).copied().unwrap_or_default()
        };
        (
            from_fn(|i| at(a, (top, step * DEPTH / 4), place(i, DEPTH / 4))),
            from_fn(|i| at(b, (step * DEPTH, left), place(i, WIDTH))),
        )
    };
    let put = |slab: usize, (a, b): ([Vec4; MOVED.0], [Vec4; MOVED.1])| {
        for (i, values) in a.into_iter().enumerate() {
            let (row, k) = place(i, DEPTH / 4);
            (0..4)
                .for_each(|j| of_a.cast().set((slab * DEPTH + 4 * k + j) * A_ROW + row, values[j]));
        }
        for (i, values) in b.into_iter().enumerate() {
            let (k, column) = place(i, WIDTH);
            of_b.set((slab * DEPTH + k) * WIDTH + column, values);
        }
    };
    let fragments = |slab: usize, k: usize| -> ([Vec4; OWN.0 / 4], [Vec4; OWN.1]) {
        (
            from_fn(|i| {
                of_a.get(slab * (DEPTH * A_ROW / 4) + tile.row(4 * i) / 4 + k * (A_ROW / 4))
            }),
            from_fn(|j| of_b.get((slab * DEPTH + k) * WIDTH + tile.column(j))),
        )
    };

    let mut sums = [[[0f32; 4]; OWN.1]; OWN.0];
    put(0, fetch(0));
    let mut fetched = fetch(1);
    thread::sync_threads();
    let mut next = fragments(0, 0);
    for step in 0..b.height().div_ceil(DEPTH) as u32 {
        let step = step as usize;
        let slab = step % 2;
        #[unroll]
        for k in 0..DEPTH {
            let (column, row) = next;
            if k + 1 < DEPTH {
                next = fragments(slab, k + 1);
            } else {
                put(slab ^ 1, fetched);
                // Before the barrier, or ptxas would put it off until it is needed.
                fetched = fetch(step + 2);
                thread::sync_threads();
                next = fragments(slab ^ 1, 0);
            }
            #[unroll]
            for j in 0..4 * OWN.1 {
                #[unroll]
                for turn in 0..OWN.0 {
                    // Back and forth, so that each product shares a register with the one before.
                    let i = if j % 2 == 0 { turn } else { OWN.0 - 1 - turn };
                    let sum = &mut sums[i][j / 4][j % 4];
                    *sum = column[i / 4][i % 4].mul_add(row[j / 4][j % 4], *sum);
                }
            }
        }
    }
    tile.update(&sums, |cell, &sum| *cell = sum.into());
}
