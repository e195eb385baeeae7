// Recursion and a large frame behind a pointer are checked, and draw no warning.
use core::hint::black_box;
use cuda_std::kernel;

fn depth(n: u32) -> u32 {
    if n < 2 { n } else { depth(n - 1) ^ depth(n / 2).rotate_left(n) }
}

#[kernel]
pub fn recurses(n: u32, out: &mut u32) {
    *out = depth(n);
}

fn frame(i: usize) -> u8 {
    black_box([1; 3000])[i % 3000]
}

#[kernel]
pub fn through_pointer(i: usize, out: &mut u8) {
    *out = black_box(frame as fn(_) -> _)(i);
}
//@ IR has: (?s)define internal i32 @stack_guards_depth[^}]*stacksave
//@ IR has: define void @through_pointer.*(\n[^}].*)*stacksave
//@ IR has: stack_guards::depth
//@ has: \.visible \.global .* __warpkiln_runtime

#[kernel]
pub fn own_frame(i: usize, out: &mut u8) {
    *out = black_box(frame as fn(_) -> _)(black_box([i; 300])[i]);
}
//@ has: mov\.u32 %frame, [1-9]\d{3};
