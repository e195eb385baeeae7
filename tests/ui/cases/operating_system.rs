use cuda_std::all::*;

fn lines() -> usize {
    std::fs::read_to_string("input").unwrap_or_default().lines().count()
}

#[kernel]
pub fn counts(out: &mut usize) {
    *out = lines();
}
//@ error: `read_to_string` in `std::fs` needs an operating system.*\n.*src/lib.rs:4
//@ error: in `counts` at .*src/lib.rs:9
