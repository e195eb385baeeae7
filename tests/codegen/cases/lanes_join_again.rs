// The search has two ways out, with work after each. They meet in one block, whose choice libnvvm cannot see through.
use cuda_std::prelude::*;

#[kernel]
pub fn interpolate(knots: &[f32], xs: &[f32], out: Output<f32>) {
    for (i, out) in out {
        *out = match knots.iter().position(|&knot| knot > xs[i]) {
            Some(k) if k > 0 => (xs[i] - knots[k - 1]) / (knots[k] - knots[k - 1]),
            _ => 0.0,
        };
    }
}
//@ IR has: define void @interpolate\(([^}]|\}[^\n])*(%v\d+) = phi i32 [^\n]*\[ 1, [^$]*asm "", "=r,0"
