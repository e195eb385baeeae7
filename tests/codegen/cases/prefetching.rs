// Only the narrow stream gains: a gather has no next element, and 16 bytes for each thread are enough.
use cuda_std::{prelude::*, wide::Wide};

#[kernel]
pub fn pick(indices: &[u32], table: &[f32], wide: &[Wide<[f32; 4]>], out: Output<f32>) {
    for (i, out) in out {
        *out = table[indices[i] as usize] + wide[i].load()[3];
    }
}
//@ 1 of: prefetch\.L2
//@ has: ld\.global\.nc\.v4\.b32
