// The recursion is taken to fit. A frame that plainly does not is still reported.
//@ flags: --stack-size 8192
fn depth<const N: usize>(n: usize) -> u8 {
    let own = core::hint::black_box([n as u8; N]);
    if n == 0 { 0 } else { depth::<N>(n - 1) ^ core::hint::black_box(&own)[n % N] }
}

#[cuda_std::kernel]
pub fn fits(n: usize, out: &mut u8) {
    *out = depth::<1000>(n);
}

#[cuda_std::kernel]
pub fn does_not(n: usize, out: &mut u8) {
    *out = depth::<9000>(n);
}
//@ warning: kernel `does_not` needs about \d+ bytes of stack; .* only the limit of 8192
//@ has: \.entry fits
