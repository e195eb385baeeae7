//! Kernels that use each value many times.

use cuda_std::{
    fast,
    glam::{Vec3, Vec4},
    prelude::*,
    shared,
};

#[kernel]
pub fn naive_sgemm(a: &[f32], b: &[f32], c: Output2d<f32>) {
    let n = c.width();
    for ((x, y), c) in c {
        let mut sum = 0.0;
        for k in 0..n {
            sum += a[y * n + k] * b[k * n + x];
        }
        *c = sum;
    }
}

const TILE: usize = 32;

#[kernel(block = (32, 32))]
pub fn tiled_sgemm(a: &[f32], b: &[f32], mut c: Output2d<f32>) {
    let (left, right) = (shared![f32; TILE * TILE], shared![f32; TILE * TILE]);
    let (i, j) = (thread::thread_idx_x() as usize, thread::thread_idx_y() as usize);
    let n = c.width();
    let Some(((x, y), c)) = c.own() else { return };
    let mut sum = 0.0;
    for start in (0..n).step_by(TILE) {
        left.set(j * TILE + i, a[y * n + start + i]);
        right.set(j * TILE + i, b[(start + j) * n + x]);
        thread::sync_threads();
        for k in 0..TILE {
            sum += left.get(j * TILE + k) * right.get(k * TILE + i);
        }
        thread::sync_threads();
    }
    *c = sum;
}

/// A body is a position and a mass.
#[kernel]
pub fn nbody(bodies: &[Vec4], accelerations: Output<Vec4>) {
    for (i, acceleration) in accelerations {
        let (own, mut sum) = (bodies[i].truncate(), Vec3::ZERO);
        for other in bodies {
            let towards = other.truncate() - own;
            let inverse = fast::rsqrt(towards.length_squared() + 0.01);
            sum += towards * (other.w * inverse * inverse * inverse);
        }
        *acceleration = sum.extend(0.0);
    }
}
