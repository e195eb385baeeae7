// libnvvm would copy `stir` into each of its callers.
fn stir(state: &mut [u64; 4]) {
    macro_rules! rounds {
        ($($round:literal)*) => {$(
            for i in 0..4 {
                state[i] = (state[i] ^ state[(i + 1) % 4].rotate_left($round)).wrapping_mul(987654321987) ^ state[(i + 2) % 4] >> 7;
            }
        )*};
    }
    state[0] ^= 0x5eed5eed;
    rounds!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 33 34 35 36 37 38 39 40);
}

#[cuda_std::kernel]
pub fn thrice(states: &mut [[u64; 4]; 3]) {
    let [a, b, c] = states;
    stir(a);
    stir(b);
    stir(c);
}
//@ 1 of: 1592614637
