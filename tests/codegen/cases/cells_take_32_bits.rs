use cuda_std::prelude::*;

#[kernel]
pub fn inside(out: Output2d<u8>) {
    let (width, height) = (out.width(), out.height());
    for ((x, y), out) in out {
        *out = (x < width - 1 && y < height - 1).into();
    }
}
// In the body for the usual launch, which ends at the first brace that starts a line.
//@ IR has: define void @inside\((.|\n[^}])*icmp \w+ i32
// Only the launch's test, that there are few cells, is wide.
//@ IR lacks: define void @inside\(((.|\n[^}])*icmp \w+ i64){2}
