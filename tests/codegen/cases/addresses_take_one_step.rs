// The index is extended before the `if`, and is still scaled by a widening multiplication.
use cuda_std::prelude::*;

#[kernel]
pub fn keep(wanted: &[u8], values: &[f32], out: Output<f32>) {
    for (i, out) in out {
        if wanted[i] != 0 {
            *out = values[i + 1];
        }
    }
}
//@ lacks: \.entry keep\(([^}]|\}[^\n])*shl\.b64
//@ has: mul\.wide\.u32 %rd\d+, %low_
