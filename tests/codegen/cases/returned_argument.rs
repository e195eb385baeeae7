// If libnvvm could tell that the result is `key`, it might delete the call.
#[inline(never)]
fn note(key: u16, out: &mut u32) -> (u16, u32) {
    *out += 1;
    (key, *out)
}

#[cuda_std::kernel]
pub fn notes(key: u16, count: &mut u32, out: &mut u16) {
    *out = note(key, count).0;
}
//@ IR has: asm "mov.u32 \$0, 1;"
//@ IR has: select i1 %\w+, i16 %v0, i16 0.*\n\s*ret i16
//@ has: call
