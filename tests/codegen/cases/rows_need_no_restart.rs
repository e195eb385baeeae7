// That a row's start is not past its end is asked of each thread. Asked of the launch, it would compare the last start
// with the first end, and send every thread to the general body.
use cuda_std::prelude::*;

#[kernel]
pub fn firsts(bytes: &[u8], width: usize, out: Output<u8>) {
    for (i, out) in out {
        *out = *bytes[i * width..(i + 1) * width].first().unwrap_or(&0);
    }
}
// The launch has one product to test, and a thread's own are narrow.
//@ IR has: define void @firsts\(([^}]|\}[^\n])*mul (nuw |nsw )*i64
//@ IR lacks: define void @firsts\((([^}]|\}[^\n])*(mul|shl) (nuw |nsw )*i64){2}
