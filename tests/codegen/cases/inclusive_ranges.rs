// The loop is unrolled, so the weights are constants.
use cuda_std::prelude::*;

const WEIGHTS: [f32; 5] = [0.0625, 0.25, 0.375, 0.25, 0.0625];

#[kernel]
pub fn smooth(input: &[f32], out: Output<f32>) {
    for (i, out) in out {
        let mut sum = 0.0;
        for d in -2i32..=2 {
            let place = (i as i32 + d).clamp(0, input.len() as i32 - 1);
            sum += WEIGHTS[(d + 2) as usize] * input[place as usize];
        }
        *out = sum;
    }
}
//@ has: mul\.rn\.f32[^;]*0f3EC00000
//@ lacks: __local_depot
