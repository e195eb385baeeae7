// Slicing a string brings in no recursion, and a small call through a pointer fits the default stack.
use core::hint::black_box;
use cuda_std::kernel;

fn frame<const N: usize>(i: usize) -> u8 {
    black_box([1; N])[i % N]
}

#[kernel]
pub fn large(i: usize, out: &mut u8) {
    *out = frame::<40_000>(i);
}
//@ warning: kernel `large` needs about \d{5} bytes of stack, which the driver reserves

#[kernel]
pub fn modest(text: &str, i: usize, out: &mut u8) {
    *out = frame::<2000>(text[i..].len());
}

#[kernel]
pub fn through_pointer(i: usize, out: &mut u8) {
    *out = black_box(frame::<100> as fn(_) -> _)(i);
}
//@ has: \.entry modest
//@ lacks: stacksave|__warpkiln_runtime
