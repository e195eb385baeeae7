// One check comes before all the `if`s, which leaves only loads and arithmetic in them.
use cuda_std::prelude::*;

#[kernel]
pub fn taps(mask: u32, signal: &[f32], step: u32, out: Output<f32>) {
    for (i, out) in out {
        let mut sum = 0.0;
        for k in 0..4 {
            if (mask ^ i as u32) >> k & 1 != 0 {
                sum += signal[(i as u32).wrapping_add(k * step) as usize];
            }
        }
        *out = sum;
    }
}
// The launch's test takes two branches, and the check one.
//@ IR lacks: define void @taps\((([^}]|\}[^\n])*br i1){8}
//@ has: taps_general
