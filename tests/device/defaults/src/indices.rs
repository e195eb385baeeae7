//! Indices that a fast path checks once for the whole launch, and its divisions.

use core::hint::black_box;
use cuda_std::all::*;

#[kernel]
pub fn last_of_three(input: &[u32], out: Output<u32>) {
    for (i, out) in out {
        *out = input[3 * i + 2];
    }
}

#[kernel]
pub fn diagonal_neighbours(image: &[u32], out: Output2d<u32>) {
    let (width, height) = (out.width(), out.height());
    for ((x, y), out) in out {
        let before = image[(y + height - 1) % height * width + (x + width - 1) % width];
        *out = before + 1000 * image[(y + 1).min(height - 1) * width + (x + 1).min(width - 1)];
    }
}

/// Each thread has its own divisor. Its greatest multiple is where an estimate of the quotient is the most too low.
#[kernel]
pub fn divide_at_the_top(first: u32, wrong: &[AtomicU32]) {
    const TOP: u32 = i32::MAX as u32;
    let divisor = first + thread::index_1d();
    let quotient = (u64::from(TOP) * 2 / black_box(u64::from(divisor) * 2)) as u32;
    let multiple = black_box(quotient * divisor);
    let found =
        [TOP, multiple, multiple.saturating_sub(1)].map(|each| (black_box(each) & TOP) / divisor);
    if found != [quotient, quotient, quotient.saturating_sub(1)] {
        wrong[0].fetch_add(1, Relaxed);
    }
}
