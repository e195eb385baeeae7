use core::hint::black_box;
use cuda_std::kernel;

fn depth(n: u32) -> u32 {
    if n < 2 { n } else { depth(n - 1) ^ depth(n / 2).rotate_left(n) }
}

#[kernel]
pub fn recurses(n: u32, out: &mut u32) {
    *out = depth(n);
}
//@ warning: `stack_warnings::depth` is recursive, so kernel `recurses` may overflow .* 1024 bytes\n +--> .*src/lib.rs:5
//@ warning: help: raise it with .*ResourceLimit::StackSize

fn frame<const N: usize>(i: usize) -> u8 {
    black_box([1; N])[i % N]
}

#[kernel]
pub fn through_pointer(i: usize, out: &mut u8) {
    *out = black_box(frame::<3000> as fn(_) -> _)(i);
}
//@ warning: kernel `through_pointer` needs about \d{4} bytes of stack; .* only the limit of 1024\n +--> .*src/lib.rs:16

#[kernel]
pub fn large(i: usize, out: &mut u8) {
    *out = frame::<40_000>(i);
}
//@ warning: kernel `large` needs about \d{5} bytes of stack, which the driver reserves

// The driver sizes this one by itself, and slicing a string brings in no recursion.
#[kernel]
pub fn modest(text: &str, i: usize, out: &mut u8) {
    *out = frame::<2000>(text[i..].len());
}
//@ has: \.entry modest
