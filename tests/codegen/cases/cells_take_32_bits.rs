use cuda_std::prelude::*;

#[kernel]
pub fn inside(out: Output2d<u8>) {
    let (width, height) = (out.width(), out.height());
    for ((x, y), out) in out {
        *out = (x < width - 1 && y < height - 1).into();
    }
}
// Only the tests of a thread's own column, and of its next one, can need more.
//@ IR 2 of: icmp \w+ i64
// The counts are for one body.
//@ flags: --disable-pass fast-path
