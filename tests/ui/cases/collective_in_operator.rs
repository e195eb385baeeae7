use cuda_std::{kernel, warp};

#[kernel]
pub fn nested(x: u32, out: &mut u32) {
    *out = warp::reduce(x, |a, b| warp::broadcast(a, 0) + b);
}
//@ error: the operator of a reduction or a scan waits for other threads.*\n +--> .*src/lib.rs:5
