#![no_std]
#![forbid(unsafe_code)]

use cuda_std::all::*;

/// A cell's next temperature. `at` takes `[z, y, x]`, and the faces of the box keep theirs.
pub fn diffused(
    at: impl Fn([usize; 3]) -> f32,
    [z, y, x]: [usize; 3],
    [depth, height, width]: [usize; 3],
) -> f32 {
    let here = at([z, y, x]);
    if x == 0 || y == 0 || z == 0 || x + 1 == width || y + 1 == height || z + 1 == depth {
        return here;
    }
    let across = at([z, y, x - 1]) + at([z, y, x + 1]);
    let down = at([z, y - 1, x]) + at([z, y + 1, x]);
    let through = at([z - 1, y, x]) + at([z + 1, y, x]);
    here + 0.125 * (across + down + through - 6.0 * here)
}

#[kernel]
pub fn diffuse(before: Input3d<f32>, after: Output3d<f32>) {
    let shape = [before.depth(), before.height(), before.width()];
    for ((x, y, z), after) in after {
        *after = diffused(|index| before[index], [z, y, x], shape);
    }
}
