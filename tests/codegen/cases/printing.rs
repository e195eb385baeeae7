// With no call through a pointer, the driver sizes the stack by itself. Both globs name the macros.
#[allow(unused_imports)]
use cuda_std::{prelude::*, *};

#[kernel]
pub fn print(x: f32, n: i64, text: &str) {
    println!("{x:.2} {x} {n:>8} {text} {:?}", Some([n, n]));
    assert_eq!(n, 1);
}
//@ has: call\.uni\s+(\(retval0\),\s+)?vprintf
//@ lacks: callprototype|malloc
