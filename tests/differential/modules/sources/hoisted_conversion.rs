//! The optimiser hoists these out of the loop, and drops their lines. They then become calls.

use differential_case::{Input, Output};

pub fn run(x: &Input, out: &mut Output) {
    #[inline(never)]
    fn sum(wide: u128, turns: u64, flags: u64) -> f64 {
        let mut sum = 0.0;
        for turn in 0..turns {
            if flags >> turn & 1 == 1 {
                sum = sum * 0.5 + wide as f64;
            }
        }
        sum
    }
    out.put(sum(u128::from(x[0]) * u128::from(x[1]), x[2] % 64, x[3]));
}
