// The fast path has one branch before its loads: the launch's test, the thread's position and nine checks together.
use cuda_std::prelude::*;

#[kernel]
pub fn dilate(image: &[u8], out: Output2d<u8>) {
    let (width, height) = (out.width(), out.height());
    for ((x, y), out) in out {
        let mut brightest = 0;
        for row in [y + height - 1, y, y + 1].map(|row| row % height) {
            for column in [x.saturating_sub(1), x, x + 1].map(|column| column.min(width - 1)) {
                brightest = brightest.max(image[row * width + column]);
            }
        }
        *out = brightest;
    }
}
// The second branch is for the threads that have no element.
//@ IR lacks: define void @dilate\((([^}]|\}[^\n])*br i1){3}
//@ IR lacks: define void @dilate\(([^}]|\}[^\n])*(urem|rcp\.approx)
//@ IR has: define void @dilate\(([^}]|\}[^\n])*asm "", "=r,0"
