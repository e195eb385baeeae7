use super::{Input, Output, bytes, hash};
use core::hint::black_box;
use rand::{Rng, RngCore, SeedableRng, distr::Alphanumeric, seq::SliceRandom};
use rand_chacha::{ChaCha8Rng, ChaCha20Rng};

/// Draws from the zero seed, then from any seed, stream and position.
pub fn rand_chacha(x: &Input, out: &mut Output) {
    let mut rng = ChaCha20Rng::from_seed(black_box([0; 32]));
    (0..4).for_each(|_| out.put(rng.next_u32()));

    let mut rng = ChaCha20Rng::from_seed(bytes(x));
    rng.set_stream(x[0]);
    rng.set_word_pos(x[1].into());
    (0..40).for_each(|_| out.put(rng.next_u64()));
    out.put(rng.get_word_pos());
}

/// Samples ranges, floats and letters, and shuffles a deck.
pub fn rand(x: &Input, out: &mut Output) {
    let mut rng = ChaCha8Rng::seed_from_u64(x[0]);
    out.put((rng.random_range(0..=x[1]), rng.random_range(-1000..1000)));
    out.put(rng.random_range(0..=u128::from(x[2]) << 40));
    out.put((rng.random::<f32>(), rng.random_range(-2.5..7.0f64)));
    out.put((rng.random_bool(0.3), (rng.random::<char>(), rng.sample(Alphanumeric))));

    let mut deck: [u8; 52] = core::array::from_fn(|card| card as u8);
    deck.shuffle(&mut rng);
    out.put(hash(&deck));
}
