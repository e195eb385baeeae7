// The first two arrays are never alive together, and the third is alive with both.
#[inline(never)]
fn stir(words: &mut [u32; 64], at: usize) -> u32 {
    words.swap(at % 64, at / 64 % 64);
    words[at / 7 % 64]
}

#[cuda_std::kernel]
pub unsafe fn in_turn(start: &[[u32; 64]; 3], at: usize, out: *mut [u32; 4]) {
    let mut kept = start[2];
    let before = stir(&mut kept, at);
    let first = stir(&mut { start[0] }, at + 1);
    let second = stir(&mut { start[1] }, at + 2);
    unsafe { out.write([before, first, second, stir(&mut kept, at + 3)]) }
}
//@ IR 2 of: alloca
//@ IR lacks: llvm\.lifetime
