//! So many branches that the back end cuts the function into parts, which hand several values on.

use differential_case::{Input, Output};

macro_rules! times {
    ([] $step:tt) => { $step };
    ([$first:tt $($rest:tt)*] $step:tt) => { times!([$($rest)*] $step); times!([$($rest)*] $step); };
}

pub fn run(x: &Input, out: &mut Output) {
    let table = core::hint::black_box(&x[..]);
    let (mut a, mut b, mut c) = (x[0], x[1] as u32, x[2] as u8);
    for round in 0..x[3] % 3 + 1 {
        times!([1 2 4 8 16 32 64] {
            a = a.rotate_left(7) ^ table[b as usize % 4];
            if a & 4 == 0 {
                b = b.wrapping_add(table[c as usize % 4] as u32) ^ round as u32;
            }
            for _ in 0..b % 3 {
                c = c.wrapping_mul(5) ^ a as u8;
            }
        });
    }
    out.put(a);
    out.put(b);
    out.put(c);
}
