// The trip count comes from the slice's length, and not from dividing the distance of its pointers by 12.
use cuda_std::prelude::*;

#[kernel]
pub fn sums(starts: &[u32], points: &[[f32; 3]], out: Output<f32>) {
    for (i, out) in out {
        for point in &points[starts[i] as usize..starts[i + 1] as usize] {
            *out += point[0];
        }
    }
}
//@ IR lacks: u(div|rem) (exact )?i64 %\w+, 12
//@ has: (?:ld\.global\.nc\.[fb]32[^$@]*){4}
