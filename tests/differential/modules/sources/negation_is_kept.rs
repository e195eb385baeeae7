//! ptxas drops the minus sign from each of these.

use differential_case::{Input, Output};

#[inline(never)]
fn extremes(a: i32, b: i32, c: i32) -> (i32, i32) {
    (a.max(b.wrapping_neg()).max(c), a.min(c.wrapping_neg()).min(b))
}

#[inline(never)]
fn down_to_minus(n: i32, words: &Input) -> u64 {
    let (mut i, mut sum) = (0, 0u64);
    while i >= -(n & 31) {
        sum = sum.rotate_left(5) ^ words[i as usize % 4];
        i -= 2;
    }
    sum
}

pub fn run(x: &Input, out: &mut Output) {
    out.put(extremes(x[0] as i32, x[1] as i32, x[2] as i32));
    out.put(down_to_minus(x[3] as i32, x));
}
