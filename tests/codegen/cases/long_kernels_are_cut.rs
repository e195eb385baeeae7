// 512 checked reads are compiled a part at a time, and still go through the read-only cache.
use cuda_std::prelude::*;

#[kernel]
pub fn chase(next: &[u32], out: Output<u32>) {
    for (i, out) in out {
        let mut at = i as u32;
        macro_rules! times {
            ([] $step:tt) => { $step };
            ([$first:tt $($rest:tt)*] $step:tt) => { times!([$($rest)*] $step); times!([$($rest)*] $step); };
        }
        times!([1 2 4 8 16 32 64 128 256] { at = next[at as usize] });
        *out = at;
    }
}
//@ IR has: define .*part
//@ has: ld\.global\.nc\.[ub]32
//@ lacks: ld\.global\.[ub]32\s+%r\d+, \[%rd
