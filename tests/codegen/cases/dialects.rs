// What each of libnvvm's two compilers is given.
#[inline(never)]
fn pick(flag: bool, a: [u8; 3], wide: [u32; 2]) -> [u8; 3] {
    if flag { a } else { [wide[0] as u8, wide[1] as u8, a[0]] }
}

fn swap_in(to: &mut u32, from: &u32) {
    *to = *from;
}

#[cuda_std::kernel]
pub fn both(pair: (u8, u32), x: &f32, out: &mut ([u8; 3], f32, u32)) {
    out.0 = pick(pair.0 > 0, out.0, [pair.1, out.2]);
    out.1 = -*x;
    core::hint::black_box(swap_in as fn(_, _))(&mut out.2, &pair.1);
}
//@ sm_75 IR has: \[8 x i8\]\* byval align 4
//@ sm_75 IR lacks: \bptr\b|freeze
//@ sm_120 IR has: ptr byval\(\[8 x i8\]\) align 4
//@ IR lacks: fneg|define.*i24
// LLVM 7 miscompiles `noalias` in what it inlines.
//@ IR lacks: define.*swap_in.*noalias
