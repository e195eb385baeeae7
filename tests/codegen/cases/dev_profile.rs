// The code that reports a panic has overflow checks of its own here. They must not silence the kernel's.
//@ flags: --dev
use cuda_std::prelude::*;

#[kernel]
pub fn square(a: &[u32], out: Output<u32>) {
    for (i, out) in out {
        *out = a[i] * a[i] + 1;
    }
}
//@ IR has: attempt to multiply with overflow
//@ IR has: attempt to add with overflow
//@ lacks: \.noreturn\s*\{(\s|\.loc.*|\$L.*)*trap;
