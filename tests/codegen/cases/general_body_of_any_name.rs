// The passes over PTX know a fast path by its call, whatever the kernel's name. Closures get names such as these.
#![allow(non_snake_case)]
use cuda_std::prelude::*;

#[kernel]
pub fn gather__2(from: &[u32], input: &[f32], out: Output<f32>) {
    for (i, out) in out {
        *out = input[from[i] as usize];
    }
}

#[kernel]
pub fn a_name_so_long_that_the_name_of_any_function_but_a_general_body_would_be_cut_short_before_its_end(
    from: &[u32],
    input: &[u64],
    out: Output<u64>,
) {
    for (i, out) in out {
        *out = input[from[i] as usize];
    }
}
//@ has: gather__2_general\$
//@ has: before_its_end_general\$
//@ 2 of: @%never st\.global
