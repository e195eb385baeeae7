// Asked to inline, LLVM would copy `square` 16 times, into more than the instruction cache holds.
#[inline]
fn square([mut a, mut b]: [u64; 2]) -> [u64; 2] {
    a ^= 0x5eed5eed;
    macro_rules! rounds {
        ($($round:literal)*) => {$(
            a = (a ^ b >> $round).wrapping_mul(b | 1);
            b = (b ^ a >> $round).wrapping_mul(a | 1);
        )*};
    }
    rounds!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 33 34 35 36 37 38 39 40);
    [a, b]
}

#[cuda_std::kernel]
pub fn power(state: &mut [u64; 2]) {
    let four_times = |state| square(square(square(square(state))));
    *state = four_times(four_times(four_times(four_times(*state))));
}
//@ 1 of: 1592614637
