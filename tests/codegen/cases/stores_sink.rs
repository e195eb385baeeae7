// The fast path stores the sum only at the end, so none of its checks has to panic.
// Two pictures in step need no stack.
use cuda_std::prelude::*;

#[kernel]
pub fn positives(values: &[f32], each: usize, sums: Output<f32>) {
    for (i, sum) in sums {
        *sum = 0.0;
        for k in 0..each {
            if values[i * each + k] > 0.0 {
                *sum += values[i * each + k];
            }
        }
    }
}

#[kernel]
pub fn zipped(levels: Output2d<f32>, bytes: Output2d<u8>) {
    for ((_, level), (_, byte)) in levels.into_iter().zip(bytes) {
        *byte = (*level * 255.0) as u8;
    }
}
//@ IR has: define void @positives\(([^}]|\}[^\n])*store float
//@ IR lacks: define void @positives\(([^}]|\}[^\n])*panic
//@ lacks: __local_depot
