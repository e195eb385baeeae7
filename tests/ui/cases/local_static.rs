#[cuda_std::address_space(local)]
static mut DEPTH: u32 = 0;

fn descend(n: u32) -> u32 {
    unsafe { DEPTH += 1 };
    if n < 2 { unsafe { DEPTH } } else { descend(n - 1) + descend(n - 2) }
}

#[cuda_std::kernel]
pub fn recursive(n: u32, out: &mut u32) {
    *out = descend(n);
}
//@ error: local static `local_static::DEPTH` is used by a recursive function
