#![no_std]
#![forbid(unsafe_code)]

use cuda_std::all::*;
pub use cuda_std::bf16;

pub const EPSILON: f32 = 1e-6;

/// Divides each row by its root mean square, and weights each column. A block does a row, in `f32`.
#[kernel]
pub fn rms_norm(input: Input2d<bf16>, weights: &[bf16], out: BlockRows<bf16>) {
    for (y, out) in out {
        let row = input.row(y);
        let own: f32 = block::stride(row.len()).map(|x| row[x].to_f32() * row[x].to_f32()).sum();
        let mean = block::reduce(own, |a, b| a + b) / row.len() as f32;
        let scale = 1.0 / (mean + EPSILON).sqrt();
        for (x, out) in out {
            *out = bf16::from_f32(row[x].to_f32() * scale * weights[x].to_f32());
        }
    }
}
