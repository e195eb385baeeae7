// libnvvm would delete the call, and the store would happen.
#[inline(never)]
fn wait_for_even(value: u32) {
    while value % 2 == 1 {}
}

#[cuda_std::kernel]
pub fn waits(value: u32, out: &mut u32) {
    wait_for_even(value);
    *out = 1;
}
//@ has: call
