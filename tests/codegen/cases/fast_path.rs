// The kernel is the fast path: its divisions are multiplications in 32 bits, and only the general body can panic.
use cuda_std::prelude::*;

#[kernel]
pub fn flip(input: &[f32], width: usize, out: Output<f32>) {
    for (i, out) in out {
        *out = input[i / width * width + (width - 1 - i % width)];
    }
}
//@ IR lacks: define void @flip\(([^}]|\}[^\n])*(div i|rem i|panic)
//@ IR has: define void @flip\(([^}]|\}[^\n])*rcp\.approx
//@ IR has: define internal void @"?flip_general([^}]|\}[^\n])*panic_bounds_check
